/**
 * Keeps small what is made for each of very many files.
 *
 * Code that runs for each file also defines no generator inside a function. Each such generator gets a hidden class of
 * its own, which keeps all that it can reach until the next full collection.
 */

/**
 * As `{ ...base, ...more }`, for where `more` has new keys. Node 20 gives each object that opens with a spread and then
 * gains a key a hidden class of its own, which takes 300 bytes and slows all the code that reads the object.
 */
export function extended<Base extends object, More extends object>(base: Base, more: More): Base & More {
  return Object.assign({}, base, more);
}

/** As `join('')`. Text that is joined by `+` or a template keeps all its parts, at several times the size. */
export function flatText(...parts: (string | number)[]): string {
  return parts.join('');
}

/**
 * Puts `model`'s parts in the place of those of `value` that equal them, so that they are in memory once. Gives `model`
 * if all do. Neither may be changed afterwards.
 */
export function sharedWith<Value>(value: Value, model: unknown): Value {
  if (Object.is(value, model)) return model as Value;
  if (Array.isArray(value) && Array.isArray(model)) {
    let isEqual = value.length === model.length;
    for (let index = 0; index < value.length; index++) {
      value[index] = sharedWith(value[index], model[index]);
      isEqual &&= Object.is(value[index], model[index]);
    }
    return isEqual ? (model as Value) : value;
  }
  if (!isPlain(value) || !isPlain(model)) return value;
  const own: Record<string, unknown> = value;
  const keys = Object.keys(own);
  const modelKeys = Object.keys(model);
  let isEqual = keys.length === modelKeys.length;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index];
    const part = sharedWith(own[key], model[key]);
    own[key] = part;
    isEqual &&= key === modelKeys[index] && Object.is(part, model[key]);
  }
  return isEqual ? (model as Value) : value;
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** Remembers the result for the latest argument. Files come in order, so neighbours mostly ask the same. */
export function rememberingLast<Argument, Result>(
  derive: (argument: Argument) => Result,
): (argument: Argument) => Result {
  let last: { argument: Argument; result: Result } | undefined;
  return (argument) => {
    if (!last || last.argument !== argument) last = { argument, result: derive(argument) };
    return last.result;
  };
}
