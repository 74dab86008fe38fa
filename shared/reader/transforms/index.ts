/** Settings that reshape the rows of any format. Each wraps a reader, and is left out where its setting is unset. */
import { rememberingLast } from '../../compact.ts';
import type { FormatReader } from '../formats/format.ts';
import type { ReadOptions } from '../options.ts';
import { withEpochs } from './epochs.ts';
import { withOpColumn } from './op-column.ts';
import { relabelled } from './relabel.ts';
import { unnested } from './unnest.ts';

export function withTransforms(plain: FormatReader): FormatReader {
  const readerUnder = rememberingLast(
    ({ opColumn, snakeCase, textColumns, unnest, ignoreRows, epoch }: ReadOptions) => {
      let reader = opColumn === undefined ? plain : withOpColumn(plain, opColumn);
      if (unnest !== undefined || ignoreRows) reader = unnested(reader);
      if (snakeCase || textColumns) reader = relabelled(reader);
      return epoch ? withEpochs(reader, epoch) : reader;
    },
  );
  return {
    ...plain,
    profile: (content, options) => readerUnder(options).profile(content, options),
    read: (content, request) => readerUnder(request.options).read(content, request),
  };
}
