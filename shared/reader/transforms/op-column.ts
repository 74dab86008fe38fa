import type { Content, FormatReader } from '../formats/format.ts';
import type { ReadOptions } from '../options.ts';
import { linesOf } from '../text/lines.ts';

const OP = /^[IUD]$/;
const LINES_SAMPLED = 100;
const QUOTED = /"[^"]*"/g;

/**
 * `opColumn`: the rows of a change file start with `I`, `U` or `D`, which those of a first load may lack. With no header
 * to say so, every other value would land in its neighbour's column.
 */
export function withOpColumn(reader: FormatReader, name: string): FormatReader {
  return {
    async profile(content, options) {
      const { header, isInitialLoad, delimiter = ',' } = options;
      const records = await firstRecords(content, options);
      const values = records.map((record) => record.split(delimiter, 1)[0].replaceAll('"', ''));
      const [first = ''] = values;
      // A load only inserts, so any other letter belongs to a column of its own.
      const mayHaveOp = isInitialLoad
        ? first === 'I' && values.every((value) => value === 'I')
        : OP.test(first) && values.filter((value) => OP.test(value)).length * 2 > values.length;
      if (Array.isArray(header)) {
        const names = header[0]?.toLowerCase() === name ? header.slice(1) : header;
        const width = records.at(0)?.replace(QUOTED, '').split(delimiter).length ?? 0;
        const hasOp = first.toLowerCase() === name || (mayHaveOp && (!isInitialLoad || width > names.length));
        const unmarked = isInitialLoad && width <= names.length ? names : header;
        return reader.profile(content, { ...options, header: hasOp && names === header ? [name, ...names] : unmarked });
      }
      if (!mayHaveOp || header === true) return reader.profile(content, options);
      const profile = await reader.profile(content, { ...options, header: false });
      const columns = profile.columns.map((column, at) => {
        const numbered = at === 0 ? name : `column_${at}`;
        return { ...column, name: numbered, originalName: numbered };
      });
      const doubt = `its rows all start with I, which was read as ${name} but may be a column of the source table; name that table's columns under "header" to settle it`;
      return { ...profile, columns, warnings: [...profile.warnings, ...(isInitialLoad ? [doubt] : [])] };
    },
    read: (content, request) => reader.read(content, request),
  };
}

/** A line that starts inside quotes goes on with the record before it. */
async function firstRecords(content: Content, options: ReadOptions): Promise<string[]> {
  const records: string[] = [];
  let isInQuotes = false;
  let linesRead = 0;
  for await (const lines of linesOf(content, options)) {
    for (const text of lines.map(String).filter(Boolean)) {
      records.push(isInQuotes ? records.pop() + text : text);
      if (text.split('"').length % 2 === 0) isInQuotes = !isInQuotes;
      if (++linesRead === LINES_SAMPLED) return records;
    }
  }
  return records;
}
