import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { collect } from '../../shared/collections.ts';
import { CSV, stored, zipOf } from './sources.ts';

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const PARQUET = latin1('PAR1\x15\x00\x15rows\x04\x00\x00\x00PAR1');
const JUNK = Buffer.from(Array.from({ length: 3000 }, (_, index) => (index * 167 + 13) % 256));

async function verdictOf(name: string, data: string | Uint8Array) {
  const entries = await collect((await stored(name, data)).open());
  expect(entries).toHaveLength(1);
  const [entry] = entries;
  if (entry.kind === 'data') return entry.format;
  return entry.kind === 'held' ? `held: ${entry.reason}. ${entry.remedy}` : `ignored: ${entry.reason}`;
}

test.each<[string, string | Uint8Array]>([
  ['a.CSV', 'one value'],
  ['no-extension', 'id,name\n1,Ada\n'],
  ['one-row', '1,Ada'],
  ['one-column.txt', 'id\n1\n2\n'],
  ['spaced.txt', 'id, full name\n1, Ada Lovelace\n2, Alan Turing\n'],
  ['titled.txt', 'Monthly report\n\nid;note\n1;fine, thanks\n2;ok\n'],
  ['line-breaks.txt', 'id,note\n1,"a\nb\nc\nd\ne"\n'],
  ['sep.txt', 'sep=:\na:b c\n1:2 3\n'],
  ['000000_0', '1\x01Ada\n2\x01Alan\n'],
  ['cities.txt', 'city\nNew York\nSan Jose\nRome\n'],
  ['flows.log', 'version account bytes action\n2 1234 40 ACCEPT\n'],
  ['one-request.log', 'http app/a 0.001 0.002 200 200 34 "GET / HTTP/1.1" "like Gecko, too" -\n'],
  ['wrong.json', 'id,name\n1,Ada\n'],
  ['wrong.parquet', 'id,name\n1,Ada\n'],
  ['not-compressed.csv.gz', CSV],
  ['bom.txt', utf16('\ufeffid\tname\n1\t李\n')],
  ['big-endian.txt', utf16('\ufeffid\tname\n1\tAda\n').swap16()],
  ['no-bom.txt', utf16('id\tname\n1\tAda\n')],
  ['stray-zero.csv', 'id,name\n1,A\0da\n'],
  ['padded.csv', `id,n\n1,2\n${'\0'.repeat(500)}`],
  ['brackets', '[id],[name]\n1,Ada\n'],
  ['numbers-in-brackets', '[1],[2]\n[3],[4]\n'],
  ['braces', '{id},name\n1,Ada\n'],
  ['json-cell.tsv', '{"a":1}\t2\n{"a":3}\t4\n'],
  ['angles', '<id>,<name>\n1,Ada\n'],
  ['par1', 'PAR1,PAR2\n1,2\n'],
  ['orc', 'ORCID,name\n1,Ada\n'],
  ['bzh', 'BZh9,name\n1,Ada\n'],
  ['late-start', `${'\n'.repeat(40_000)}id,name\n1,Ada\n`],
])('%s is delimited text', async (name, data) => expect(await verdictOf(name, data)).toBe('csv'));

test.each<[string, string | Uint8Array]>([
  ['firehose', '{"a":1}{"a":2}'],
  ['array.txt', '\ufeff [\n {"a": 1},\n {"a": 2}\n]'],
  ['wrong.csv', '{"a":1,"b":2}\n{"a":3,"b":4}\n'],
  ['long-value.csv', `{"a":"${'x, '.repeat(20_000)}"}`],
  ['utf-16', utf16('\ufeff{"a":1}')],
  ['broken', '{"a":oops,"b":2}\n{"a":3,"b":4}\n'],
  ['cut-at-the-front.jsonl', '1,"b":2}\n{"a":3,"b":4}\n'],
  ['prose.json', 'Service unavailable'],
])('%s goes to the JSON reader', async (name, data) => expect(await verdictOf(name, data)).toBe('json'));

test.each([
  ['a.csv', '<?xml version="1.0"?>\n<rows/>'],
  ['a', '<rows>\n<row>1,2</row>\n</rows>'],
])('%s goes to the XML reader', async (name, data) => expect(await verdictOf(name, data)).toBe('xml'));

test.each<[string, Uint8Array, string]>([
  ['a.PARQUET', PARQUET, 'parquet'],
  ['wrong.csv', PARQUET, 'parquet'],
  ['hidden-gzip.parquet', gzipSync(PARQUET), 'parquet'],
  ['000000_0', latin1('ORC\x11\x00\x00\x0a'), 'orc'],
  ['events', latin1('Obj\x01\x04\x14avro.codec'), 'avro'],
])('%s is told by its magic number', async (name, data, format) => expect(await verdictOf(name, data)).toBe(format));

test.each<[string, string | Uint8Array, string]>([
  ['a.parquet', '', 'empty'],
  ['a.csv', '\ufeff \r\n\t', 'empty'],
  ['long.csv', ' \n'.repeat(20_000), 'empty'],
  ['utf-16.csv', utf16('\ufeff\r\n'), 'empty'],
  ['a.csv.gz', gzipSync(''), 'empty'],
  ['notes.txt', 'Hello team, here is the export.\nIt covers March, as agreed.\n', 'plain text'],
  ['letter.txt', 'Dear team,\n\nThe files are attached.\n\nRegards,\nAda\n', 'plain text'],
  ['stamp.txt', 'Export run on 2031-01-05, 1200 rows', 'plain text'],
  ['guide.txt', 'Columns\n| name | type |\n|---|---|\n| id | int |\n', 'plain text'],
  ['run.log', '2031-01-05 10:00:00,123 INFO the job began\n'.repeat(5), 'plain text'],
  ['manifest', '{\n  "entries": [\n    {"url":"s3://b/0000_part_00"}\n  ]\n}', 'manifest'],
  ['manifest.json', '{\n "sourceBucket" : "a",\n "destinationBucket" : "arn:aws:s3:::b"\n}', 'manifest'],
  ['scan', '%PDF-1.7\n', 'document'],
  ['photo', latin1('\x89PNG\r\n\x1a\n'), 'image'],
  ['letter', zipOf({ '[Content_Types].xml': '<a/>', 'word/document.xml': '<a/>' }), 'document'],
])('%s is ignored', async (name, data, reason) => {
  expect(await verdictOf(name, data)).toMatch(new RegExp(`^ignored: .*${reason}`));
});

test.each<[string, string | Uint8Array, string]>([
  ['cut.parquet', PARQUET.subarray(0, -3), 'Parquet file is truncated'],
  ['text.parquet', 'PAR1 and then some words', 'Parquet file is truncated'],
  ['words.parquet', 'this is not parquet', 'named .parquet'],
  ['junk.csv', JUNK, 'binary'],
  ['zeros.csv', Buffer.alloc(2000), 'binary'],
  ['book.zip', zipOf({ '[Content_Types].xml': '<a/>', 'xl/workbook.bin': '<a/>' }), 'xlsb'],
  ['error.xlsx', 'Access denied', 'xlsx'],
  ['book.xml', '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">', 'spreadsheet'],
  ['book.ods', zipOf({ mimetype: 'a', 'content.xml': '<a/>' }), 'spreadsheet'],
  ['book', latin1('\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1'), 'spreadsheet'],
  ['a.csv.lzma', JUNK, 'LZMA'],
  ['a', latin1("7z\xbc\xaf'\x1c\x00"), '7z'],
  ['a', latin1('Rar!\x1a\x07\x00'), 'RAR'],
  ['a', latin1('ARROW1\x00\x00'), 'Arrow'],
  ['a.db', latin1('SQLite format 3\x00'), 'SQLite'],
  ['a.csv.gpg', JUNK, 'encrypted'],
  ['a.csv', '<!DOCTYPE html>\n<html/>', 'HTML'],
  ['a.xls', '<table>\n<tr><td>1,2</td></tr>\n</table>', 'HTML'],
  ['fixed.txt', 'ID     NAME\n1      Ada\n2      Alan\n', 'widths: {id: 7, name: 4}'],
])('%s is held, with a remedy', async (name, data, words) => {
  expect(await verdictOf(name, data)).toMatch(new RegExp(`^held: .*${words}`));
});
