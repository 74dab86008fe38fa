import { nameColumns } from '../../../schema/names.ts';
import type { DataType } from '../../../schema/types.ts';
import { bufferOf } from '../binary/cursor.ts';
import { damaged } from '../binary/damage.ts';
import { utf8 } from '../binary/scalars.ts';
import { annotationOf, type LeafType, leafTypeOf } from './leaf-type.ts';
import { bytesAt, decodeStructs, numberAt, type Struct } from './thrift.ts';

/** A stored column. A nested one gives each value two levels, which place it among its ancestors. */
export interface Leaf extends LeafType {
  /** Its place among a row group's column chunks. */
  index: number;
  maxDefinition: number;
  maxRepetition: number;
}

interface NodeBase {
  type: DataType;
  /** A lower definition level means that this node is null. */
  definition: number;
  leaves: Leaf[];
  depth: number;
  /** Whether engines read it, and all below it, right as `type`. */
  inPlace: boolean;
  /** As the file has it. Iceberg finds columns by these ids. */
  field?: { name: string; id: number | undefined };
}

/** A map is a list of two-field structs. */
export type Node = NodeBase &
  ({ kind: 'leaf' } | { kind: 'struct'; children: Node[] } | { kind: 'list'; repetition: number; element: Node });

export interface Schema {
  originalNames: string[];
  names: string[];
  /** By column: whether engines find it under that name, and how it is stored, as a phrase. */
  isFindable: boolean[];
  descriptions: string[];
  columns: Node[];
  leaves: Leaf[];
}

interface Element {
  name: string;
  repetition: number;
  fields: Struct;
  children: Element[];
}

interface Levels {
  definition: number;
  repetition: number;
}

const [REQUIRED, OPTIONAL, REPEATED] = [0, 1, 2];
/** Levels are held in bytes. */
const MAX_LEVEL = 255;
const MAX_CACHED_SCHEMAS = 32;
const MAX_CACHED_BYTES = 64 * 1024;

const cache = new Map<string, Schema>();
let last: { encoded: Uint8Array; schema: Schema } | undefined;

export function lastEncodedSchema(): Uint8Array | undefined {
  return last?.encoded;
}

/** A table's files mostly share one schema, so recent ones are cached, by the bytes that encode their elements. */
export function schemaOf(encoded: Uint8Array): Schema {
  if (encoded === last?.encoded) return last.schema;
  if (encoded.length > MAX_CACHED_BYTES) return parseSchema(encoded);
  const key = bufferOf(encoded).toString('latin1');
  const schema = cache.get(key) ?? parseSchema(encoded);
  if (cache.size >= MAX_CACHED_SCHEMAS) cache.clear();
  cache.set(key, schema);
  last = { encoded: encoded.slice(), schema };
  return schema;
}

/** Whether engines, which match names by lower-casing them, find each field under the name that it is given. */
export function findableNames(originalNames: readonly string[], names: readonly string[]): boolean[] {
  const lowered = originalNames.map((name) => name.toLowerCase());
  const counts = new Map<string, number>();
  for (const name of lowered) counts.set(name, (counts.get(name) ?? 0) + 1);
  return lowered.map((name, index) => name === names[index] && counts.get(name) === 1);
}

function parseSchema(encoded: Uint8Array): Schema {
  const root = elementTree(decodeStructs(encoded) ?? damaged('the columns are missing'));
  const columns = root.children.map((child) => fieldNode(child, { definition: 0, repetition: 0 }));
  const leaves = columns.flatMap((column) => column.leaves);
  for (const [index, leaf] of leaves.entries()) leaf.index = index;
  const originalNames = root.children.map((child) => child.name);
  const names = nameColumns(originalNames);
  const descriptions = columns.map(
    (node) => `stored as Parquet ${node.kind === 'leaf' ? node.leaves[0].label : node.type.kind}`,
  );
  const isFindable = findableNames(originalNames, names);
  return { originalNames, names, isFindable, descriptions, columns, leaves };
}

function elementTree(flat: Struct[]): Element {
  let position = 0;
  function next(depth: number): Element {
    if (depth > MAX_LEVEL) damaged('the schema nests too deeply');
    const fields = flat[position++] ?? damaged('the schema is incomplete');
    const repetition = numberAt(fields, 3) ?? REQUIRED;
    if (depth > 0 && ![REQUIRED, OPTIONAL, REPEATED].includes(repetition)) damaged('the schema is malformed');
    const children: Element[] = [];
    while (children.length < (numberAt(fields, 5) ?? 0)) children.push(next(depth + 1));
    return { name: utf8(bytesAt(fields, 4) ?? damaged('a column has no name')), repetition, fields, children };
  }
  const root = next(0);
  return position === flat.length ? root : damaged('the schema has elements outside its root');
}

function inside({ definition, repetition }: Levels): Levels {
  return { definition: definition + 1, repetition: repetition + 1 };
}

function fieldNode(element: Element, parent: Levels): Node {
  const node =
    element.repetition === REPEATED
      ? listNode(valueNode(element, inside(parent)), parent, false)
      : valueNode(element, { ...parent, definition: parent.definition + (element.repetition === OPTIONAL ? 1 : 0) });
  return { ...node, field: { name: element.name, id: numberAt(element.fields, 9) } };
}

/** An element's value, its own repetition being already counted in `levels`. */
function valueNode(element: Element, levels: Levels): Node {
  const { definition, repetition } = levels;
  if (element.children.length === 0) {
    const leaf = { ...leafTypeOf(element.fields), index: 0, maxDefinition: definition, maxRepetition: repetition };
    return { kind: 'leaf', type: leaf.type, definition, leaves: [leaf], depth: 0, inPlace: leaf.inPlace };
  }
  const annotation = annotationOf(element.fields)?.name;
  const [repeated] = element.children;
  if (element.children.length === 1 && repeated.repetition === REPEATED) {
    if (annotation === 'LIST') return annotatedList(element, repeated, levels);
    if (annotation === 'MAP' && repeated.children.length === 2) return mapNode(repeated, levels);
    // A map without values is a list of its keys.
    if (annotation === 'MAP') return { ...annotatedList(element, repeated, levels), inPlace: false };
  }
  const struct = structNode(element, levels);
  return annotation === undefined ? struct : { ...struct, inPlace: false };
}

/** In the older, two-level form the repeated field is itself the element; the specification tells them apart so. */
function annotatedList(list: Element, repeated: Element, levels: Levels): Node {
  const [only] = repeated.children;
  const isWrapper =
    repeated.children.length === 1 &&
    only.repetition !== REPEATED &&
    repeated.name !== 'array' &&
    repeated.name !== `${list.name}_tuple`;
  const element = isWrapper ? fieldNode(only, inside(levels)) : valueNode(repeated, inside(levels));
  return listNode(element, levels, isWrapper || element.kind !== 'list');
}

function listNode(element: Node, { definition, repetition }: Levels, isUsualForm: boolean): Node {
  return {
    kind: 'list',
    type: { kind: 'array', element: element.type },
    definition,
    repetition: repetition + 1,
    element,
    leaves: element.leaves,
    depth: element.depth + 1,
    inPlace: isUsualForm && element.inPlace,
  };
}

function mapNode(entries: Element, levels: Levels): Node {
  const entry = structNode(entries, inside(levels));
  const [key, value] = entry.children;
  return {
    ...listNode(entry, levels, true),
    type: { kind: 'map', key: key.type, value: value.type },
    depth: entry.depth,
    inPlace: key.inPlace && value.inPlace && key.kind === 'leaf',
  };
}

function structNode(element: Element, levels: Levels): Node & { kind: 'struct' } {
  const children = element.children.map((child) => fieldNode(child, levels));
  const originalNames = element.children.map((child) => child.name);
  const names = nameColumns(originalNames);
  return {
    kind: 'struct',
    type: { kind: 'struct', fields: children.map((child, index) => ({ name: names[index], type: child.type })) },
    definition: levels.definition,
    children,
    leaves: children.flatMap((child) => child.leaves),
    depth: 1 + children.reduce((deepest, child) => Math.max(deepest, child.depth), 0),
    inPlace: children.every((child) => child.inPlace) && findableNames(originalNames, names).every(Boolean),
  };
}
