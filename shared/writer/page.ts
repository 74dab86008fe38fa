import { ByteBuffer } from './byte-buffer.ts';
import { writeSnappy } from './snappy.ts';
import { ThriftWriter } from './thrift.ts';

/** PLAIN_DICTIONARY is the id that version 1 readers know. */
export const ENCODING = { plain: 0, dictionary: 2, rle: 3 } as const;

export interface Page {
  /** Header and compressed body. */
  bytes: Uint8Array;
  uncompressedSize: number;
}

const compressed = new ByteBuffer();
const header = new ByteBuffer();
const thrift = new ThriftWriter(header);

export function dataPage(body: Uint8Array, isText: boolean, levelCount: number, encoding: number): Page {
  return page(0, body, isText, () =>
    thrift.structField(5, () => {
      thrift.i32Field(1, levelCount);
      thrift.i32Field(2, encoding);
      thrift.i32Field(3, ENCODING.rle);
      thrift.i32Field(4, ENCODING.rle);
    }),
  );
}

export function dictionaryPage(body: Uint8Array, isText: boolean, entryCount: number): Page {
  return page(2, body, isText, () =>
    thrift.structField(7, () => {
      thrift.i32Field(1, entryCount);
      thrift.i32Field(2, ENCODING.dictionary);
    }),
  );
}

function page(pageType: number, body: Uint8Array, isText: boolean, writeOwnHeader: () => void): Page {
  header.length = compressed.length = 0;
  writeSnappy(compressed, body, isText);
  thrift.struct(() => {
    thrift.i32Field(1, pageType);
    thrift.i32Field(2, body.length);
    thrift.i32Field(3, compressed.length);
    writeOwnHeader();
  });
  return {
    bytes: Buffer.concat([header.contents(), compressed.contents()]),
    uncompressedSize: header.length + body.length,
  };
}
