import { sumOf } from '../../../collections.ts';
import { rememberingLast } from '../../../compact.ts';
import { nameColumns } from '../../../schema/names.ts';
import type { ColumnStats } from '../../../schema/stats.ts';
import { type Shape, withEvidence } from '../../../schema/types.ts';
import type { ReadOptions } from '../../options.ts';
import { checkLimit } from '../binary/damage.ts';
import { shapeOfBounds } from '../binary/evidence.ts';
import type { FileProfile } from '../format.ts';
import { ENGINE_CODECS } from './compression.ts';
import { ENGINE_ENCODINGS } from './encodings.ts';
import type { Chunk, Footer } from './footer.ts';
import { type ParquetColumn, readsInIceberg } from './iceberg.ts';
import { findableNames, type Node, type Schema } from './schema.ts';
import { faultsOf, type LeafSummary, summarizeLeaf } from './statistics.ts';

export function profileOf(footer: Footer, { limits, rename }: ReadOptions): FileProfile {
  const { schema, rowGroups, claimedRowCount } = footer;
  checkLimit(limits, 'maxColumns', schema.leaves.length, 'the number of columns');
  const names = rename ? nameColumns(schema.originalNames, rename) : schema.names;
  const isFindable = rename ? findableNames(schema.originalNames, names) : schema.isFindable;
  const faults = faultsOf(footer.createdBy);
  const summaries = schema.leaves.map((leaf) => summarizeLeaf(footer, leaf, faults));
  const rowCount = sumOf(rowGroups, (group) => group.rowCount);
  // An engine may answer count(*) from either number.
  const countsAgree = rowCount === claimedRowCount;

  const columns = schema.columns.map((node, index): ParquetColumn => {
    checkLimit(limits, 'maxNesting', node.depth, "a column's nesting");
    const isDecodable = node.leaves.every((leaf) => rowGroups.every(({ chunks }) => enginesDecode(chunks[leaf.index])));
    return {
      name: names[index],
      originalName: schema.originalNames[index],
      type: shapeOf(node, summaries, rowCount === 0),
      why: schema.descriptions[index],
      stats: statsOf(node, summaries),
      storedAs: node.inPlace && isFindable[index] && isDecodable && countsAgree ? node.type : undefined,
      suitsIceberg: rename ? readsInIceberg(node, names[index]) : suitIceberg(schema)[index],
    };
  });
  const warnings = countsAgree
    ? []
    : [`the footer says ${claimedRowCount ?? 'nothing of its'} rows, but the row groups hold ${rowCount}`];
  return { format: 'parquet', rowCount, columns, warnings };
}

const suitIceberg = rememberingLast(({ columns, names }: Schema) =>
  columns.map((node, index) => readsInIceberg(node, names[index])),
);

function enginesDecode({ codec, encodings }: Chunk): boolean {
  return ENGINE_CODECS.has(codec) && encodings.every((encoding) => ENGINE_ENCODINGS.has(encoding));
}

function statsOf(node: Node, summaries: readonly LeafSummary[]): ColumnStats {
  if (node.kind === 'leaf') return summaries[node.leaves[0].index].stats;
  return node.definition === 0 ? { nullCount: 0 } : {};
}

function shapeOf(node: Node, summaries: readonly LeafSummary[], isEmpty: boolean): Shape {
  if (node.kind === 'leaf') {
    const { stats, allNull } = summaries[node.leaves[0].index];
    return allNull ? withEvidence(node.type, { allNull }) : shapeOfBounds(node.type, stats);
  }
  const shape = (child: Node): Shape => shapeOf(child, summaries, isEmpty);
  const notes = isEmpty ? { evidence: { allNull: true } } : {};
  const { type } = node;
  if (node.kind === 'struct') {
    const names = type.kind === 'struct' ? type.fields : [];
    const fields = names.map(({ name }, index) => ({ name, type: shape(node.children[index]) }));
    return { kind: 'struct', fields, ...notes };
  }
  if (type.kind !== 'map' || node.element.kind !== 'struct') {
    return { kind: 'array', element: shape(node.element), ...notes };
  }
  const [key, value] = node.element.children.map(shape);
  return { kind: 'map', key, value, ...notes };
}
