/**
 * Path patterns: `*` and `?` within a name, `**` across folders, `{a,b}` for either, and `{name}` to capture, or
 * `{name:????}` to capture only that shape. A name that comes again must match the same text. Glob libraries have no named captures.
 */

const TOKENS = /\*\*\/|\*\*|\*|\?|\{[^{}]*\}|[^*?{]+|\{/g;

export interface Pattern {
  text: string;
  /** The captures in the order written, or undefined if the path does not match. */
  match(path: string): [name: string, value: string][] | undefined;
}

export function compilePattern(text: string): Pattern {
  const names: string[] = [];
  const translate = (token: string): string => {
    if (token === '**/') return '(?:.*/)?';
    if (token === '**') return '.*';
    if (token === '*') return '[^/]*';
    if (token === '?') return '[^/]';
    if (!/^\{.+\}$/s.test(token)) return literal(token);
    const inside = token.slice(1, -1);
    if (inside.includes(',')) return `(?:${inside.split(',').map(literal).join('|')})`;
    const [, name = inside, shape] = /^([^:]+):(.*[*?].*)$/s.exec(inside) ?? [];
    if (names.includes(name)) return `(?:\\${names.indexOf(name) + 1})`;
    names.push(name);
    return `(${shape?.match(TOKENS)?.map(translate).join('') ?? '[^/]+?'})`;
  };
  const source = (
    text
      .replace(/^\.?\//, '')
      .replace(/\/$/, '/**')
      .match(TOKENS) ?? []
  ).map(translate);
  const expression = new RegExp(`^${source.join('')}$`, 'su');
  return {
    text,
    match(path) {
      const found = expression.exec(path);
      return found ? names.map((name, index) => [name, found[index + 1]]) : undefined;
    },
  };
}

export function whyNotPattern(text: string): string | undefined {
  if (text === '') return 'a pattern cannot be empty';
  return /[{}]/.test(text.replace(/\{[^{}]+\}/g, '')) ? `the pattern ${text} has an unmatched brace` : undefined;
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}
