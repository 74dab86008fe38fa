import { BadDataError } from '../errors.ts';
import type { Column } from '../schema/batch.ts';
import type { DataType, Field, Scalar, Value } from '../schema/types.ts';
import { ChunkWriter, type Leaf } from './chunk.ts';
import { physicalOf } from './physical.ts';

/** A node's place in the schema, and the levels at which it is present. */
type Place = Pick<Leaf, 'path' | 'maxDefinition' | 'maxRepetition'>;

/** Levels are buffered as bytes. */
const MAX_LEVEL = 255;
const ROOT: Place = { path: [], maxDefinition: 0, maxRepetition: 0 };
const UNKNOWN: DataType = { kind: 'unknown' };

/** A shredder for each stored field. Values come laid out by the `full` fields. */
export function shredFields(full: readonly Field[], stored: readonly Field[], parent = ROOT): Shredder[] {
  const indexes = new Map(full.map((field, index) => [field.name, index]));
  return stored.map(({ name, type }) => {
    const index = indexes.get(name) ?? -1;
    return new Shredder(full[index]?.type ?? UNKNOWN, type, optional(parent, name), index);
  });
}

function optional({ path, maxDefinition, maxRepetition }: Place, name: string): Place {
  return { path: [...path, name], maxDefinition: maxDefinition + 1, maxRepetition };
}

function repeated({ path, maxDefinition, maxRepetition }: Place, name: string): Place {
  return { path: [...path, name], maxDefinition: maxDefinition + 1, maxRepetition: maxRepetition + 1 };
}

/** Splits values of one type among the leaves under it, as repetition and definition levels. */
export class Shredder {
  /** The position of its values within their struct, pair or row; -1 if they have none. */
  readonly index: number;
  readonly writers: ChunkWriter[];
  private readonly kind: 'leaf' | 'struct' | 'array' | 'map';
  private readonly children: Shredder[];
  private readonly place: Place;

  constructor(full: DataType, stored: DataType, place: Place, index: number) {
    if (place.maxDefinition > MAX_LEVEL) {
      throw new BadDataError(
        `column ${place.path[0]} is nested too deeply to store`,
        `Give ${place.path[0]} the type string under "columns" in the table's config.`,
      );
    }
    this.index = index;
    this.place = place;
    this.children = childrenOf(full, stored, place);
    this.kind = stored.kind === 'struct' || stored.kind === 'array' || stored.kind === 'map' ? stored.kind : 'leaf';
    this.writers =
      this.kind === 'leaf'
        ? [new ChunkWriter({ type: stored, physical: physicalOf(stored), ...place })]
        : this.children.flatMap((child) => child.writers);
  }

  add(value: Value, repetition: number): void {
    if (value === null) this.addAbsent(repetition, this.place.maxDefinition - 1);
    else if (this.kind === 'leaf') this.writers[0].addScalar(repetition, value as Scalar);
    else if (this.kind === 'struct') this.addParts(value as Value[], repetition);
    else this.addItems(value as Value[], repetition);
  }

  /** Some rows of a struct or list column: first all their levels, and then each leaf's values in one go. */
  addNested(column: Column, from: number, to: number): void {
    for (let row = from; row < to; row++) this.addLevels(column, row, 0);
    this.addLeafValues(column, from, to);
  }

  /** A part that is laid out as values is added whole. */
  private addLevels(column: Column, row: number, repetition: number): void {
    const { children, place } = this;
    if (column.layout === 'values') this.add(column.values[row], repetition);
    else if (column.valid !== null && column.valid[row] === 0) this.addAbsent(repetition, place.maxDefinition - 1);
    else if (column.layout === 'struct') {
      for (const child of children) {
        if (child.index < 0) child.add(null, repetition);
        else child.addLevels(column.fields[child.index], row, repetition);
      }
    } else if (column.layout === 'list') {
      const first = column.offsets[row];
      const end = column.offsets[row + 1];
      if (first === end) this.addAbsent(repetition, place.maxDefinition);
      for (let item = first; item < end; item++) {
        children[0].addLevels(column.items, item, item === first ? repetition : place.maxRepetition + 1);
      }
    } else this.writers[0].addLevels(repetition, place.maxDefinition);
  }

  private addLeafValues(column: Column, from: number, to: number): void {
    if (column.layout === 'struct') {
      for (const child of this.children)
        if (child.index >= 0) child.addLeafValues(column.fields[child.index], from, to);
    } else if (column.layout === 'list') {
      this.children[0].addLeafValues(column.items, column.offsets[from], column.offsets[to]);
    } else if (column.layout !== 'values') this.writers[0].addValues(column, from, to);
  }

  private addParts(parts: Value[], repetition: number): void {
    for (const child of this.children) child.add(child.index < 0 ? null : parts[child.index], repetition);
  }

  private addItems(items: Value[], repetition: number): void {
    if (items.length === 0) this.addAbsent(repetition, this.place.maxDefinition);
    for (let index = 0; index < items.length; index++) {
      const level = index === 0 ? repetition : this.place.maxRepetition + 1;
      if (this.kind === 'array') this.children[0].add(items[index], level);
      else this.addPair(items[index] as Value[], level);
    }
  }

  private addPair(pair: Value[], repetition: number): void {
    if (pair[0] === null) {
      throw new BadDataError(
        `column ${this.place.path[0]} holds a map with a null key, which Parquet cannot store`,
        'Deliver the file again without null map keys.',
      );
    }
    this.addParts(pair, repetition);
  }

  private addAbsent(repetition: number, definition: number): void {
    for (const writer of this.writers) writer.addLevels(repetition, definition);
  }
}

function childrenOf(full: DataType, stored: DataType, place: Place): Shredder[] {
  if (full.kind === 'struct' && stored.kind === 'struct') return shredFields(full.fields, stored.fields, place);
  if (full.kind === 'array' && stored.kind === 'array') {
    return [new Shredder(full.element, stored.element, optional(repeated(place, 'list'), 'element'), -1)];
  }
  if (full.kind !== 'map' || stored.kind !== 'map') return [];
  const pair = repeated(place, 'key_value');
  return [
    new Shredder(full.key, stored.key, { ...pair, path: [...pair.path, 'key'] }, 0),
    new Shredder(full.value, stored.value, optional(pair, 'value'), 1),
  ];
}
