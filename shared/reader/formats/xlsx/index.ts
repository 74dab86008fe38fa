import { BadDataError } from '../../../errors.ts';
import type { Batch } from '../../../schema/batch.ts';
import type { ReadOptions } from '../../options.ts';
import { csvReader } from '../csv/index.ts';
import type { Content, FileProfile, FormatReader, RowRequest } from '../format.ts';
import { CellReader } from './cells.ts';
import { disguiseWarnings } from './disguises.ts';
import { leadingWidth, type SheetContent, sheetText, textOptions, WiderSheet } from './sheet-text.ts';

interface SheetDialect {
  width: number;
  text: unknown;
}

/** One sheet of a workbook, as `listSheets` gives it. */
export const xlsxReader: FormatReader = { profile, read };

async function profile(content: Content, settings: ReadOptions): Promise<FileProfile> {
  const sheet = content as SheetContent;
  const named = Array.isArray(settings.header) ? settings.header.length : 0;
  try {
    return await profileAs(sheet, Math.max(named, await leadingWidth(sheet.workbook, sheet.path)), settings);
  } catch (error) {
    if (!(error instanceof WiderSheet)) throw error;
    return profileAs(sheet, error.width, settings);
  }
}

async function profileAs(sheet: SheetContent, width: number, settings: ReadOptions): Promise<FileProfile> {
  const options = textOptions(settings);
  let reader = new CellReader(sheet.workbook);
  const stream = (): AsyncIterable<Uint8Array> => {
    reader = new CellReader(sheet.workbook);
    return sheetText(sheet, reader, width, options);
  };
  const found = await csvReader.profile({ ...sheet, stream }, options);
  if (found.columns.length === 0 && reader.hasErrors()) {
    throw new BadDataError('the sheet has no values, but only errors such as #N/A', 'Mend its formulas, or hide it.');
  }
  const unwarned = found.columns.filter(
    ({ name }) => !found.warnings.some((text) => text.startsWith(`column ${name} `)),
  );
  found.warnings.push(...unwarned.flatMap(disguiseWarnings));
  const declared = Object.keys(options.declaredKinds ?? {}).map((name) => `column ${name} is left as text`);
  found.warnings = found.warnings.filter((warning) => !declared.some((start) => warning.startsWith(start)));
  const dialect: SheetDialect = { width, text: found.dialect };
  return { ...found, format: 'xlsx', warnings: [...sheet.warnings, ...found.warnings, ...reader.warnings()], dialect };
}

function read(content: Content, request: RowRequest): AsyncIterable<Batch> {
  const sheet = content as SheetContent;
  const { width, text } = request.profile.dialect as SheetDialect;
  const options = textOptions(request.options);
  const stream = (): AsyncIterable<Uint8Array> => sheetText(sheet, new CellReader(sheet.workbook), width, options);
  return csvReader.read({ ...sheet, stream }, { ...request, options, profile: { ...request.profile, dialect: text } });
}
