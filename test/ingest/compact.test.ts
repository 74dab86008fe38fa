import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sharedWith } from '../../shared/compact.ts';

it('shares the parts that are equal, and no others', () => {
  const model = [
    { name: 'a', type: { kind: 'int' } },
    { name: 'b', type: { kind: 'int' } },
  ];
  const shared = sharedWith(
    [
      { name: 'a', type: { kind: 'int' } },
      { name: 'c', type: { kind: 'int' } },
    ],
    model,
  );
  expect(shared[0]).toBe(model[0]);
  expect(shared[1].name).toBe('c');
  expect(shared[1].type).toBe(model[1].type);
  expect(sharedWith(structuredClone(model), model)).toBe(model);
});

it('changes neither value, nor the order of any keys', () => {
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, 1, 'a', null),
      fc.array(tie('json'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('a', 'b', '__proto__'), tie('json')),
    ),
  }));
  const text = json.map((value) => JSON.stringify(value));
  fc.assert(
    fc.property(text, text, (valueText, modelText) => {
      const model = JSON.parse(modelText);
      expect(JSON.stringify(sharedWith(JSON.parse(valueText), model))).toBe(valueText);
      expect(JSON.stringify(model)).toBe(modelText);
    }),
    { numRuns: 1000 },
  );
});
