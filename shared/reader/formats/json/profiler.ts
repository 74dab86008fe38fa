import { parseTimestamp } from '../../../schema/text.ts';
import type { Limits } from '../../options.ts';
import { MalformedJsonError, manyColumnsError } from './errors.ts';
import type { KeyEntry } from './key-index.ts';
import { couldBeStruct, looksLikeMap } from './maps.ts';
import { NumberSummary } from './numbers.ts';
import { KIND, type Member, ObjectSummary, READS_AS, Summary } from './summary.ts';
import { ESCAPED_STRING, NULL, OBJECT, STEP, type Tape } from './tape.ts';
import { hasLoneSurrogate, spellingOf, textOf } from './text.ts';
import { DATE_LENGTH, quickMicros } from './times.ts';

const { boolean, number, string, array, object } = KIND;
/** By token kind. */
const KIND_OF = Uint8Array.of(0, boolean, boolean, number, number, number, number, string, string, array, object);
/** Maps are only told from structs after some keys, so more are tracked than a table may have. */
const TRACKED_KEYS_PER_COLUMN = 10;
const FIRST_MAP_CHECK = 64;

/** Sums up every value of a file's records, in memory that does not grow with their number. */
export class Profiler {
  rowCount = 0;
  /** The records that are objects. Their keys are columns, and never a map's. */
  readonly records = new ObjectSummary();
  /** The records that are not. */
  readonly bareValues = new Summary();
  hasObjects = false;
  nullRecordOn: number | undefined;
  private readonly limits: Limits;
  private objectNumber = 0;
  private keyCount = 0;

  constructor(limits: Limits) {
    this.limits = limits;
  }

  add(tape: Tape): void {
    for (let token = 0; token < tape.length; token = tape.after(token)) {
      const kind = tape.kind(token);
      this.rowCount++;
      if (kind === NULL) this.nullRecordOn ??= lineOf(tape, token);
      else if (kind === OBJECT) this.object(this.records, tape, token);
      else this.value(this.bareValues, tape, token);
      this.hasObjects ||= kind === OBJECT;
      if (this.hasObjects && this.bareValues.kinds !== 0) throw mixedRecordsError(tape, token);
    }
  }

  private value(summary: Summary, tape: Tape, token: number): void {
    const kind = KIND_OF[tape.kind(token)];
    if (kind === 0) return;
    let isWitness = false;
    if (summary.kinds !== kind) {
      isWitness = !summary.isMixed;
      summary.kinds |= kind;
    }
    if (tape.kind(token) === ESCAPED_STRING) checkSurrogates(summary, tape, token);
    if (summary.kinds !== kind) {
      // Mixed: kept as text.
    } else if (kind === string) {
      if (summary.strings !== READS_AS.text && observeTime(summary, tape, token)) isWitness = true;
    } else if (kind === number) {
      summary.numbers ??= new NumberSummary();
      if (summary.numbers.observe(tape, token)) isWitness = true;
    } else if (kind === object) {
      summary.objects ??= new ObjectSummary();
      this.object(summary.objects, tape, token);
    } else if (kind === array) {
      summary.elements ??= new Summary();
      const end = tape.after(token);
      for (let item = token + STEP; item < end; item = tape.after(item)) this.value(summary.elements, tape, item);
    }
    if (isWitness) summary.witness = `${spellingOf(tape, token)} on line ${lineOf(tape, token)}`;
  }

  private object(objects: ObjectSummary, tape: Tape, token: number): void {
    const objectNumber = ++this.objectNumber;
    const end = tape.after(token);
    let entry: KeyEntry<Member> | undefined;
    if (end > token + STEP) objects.objectCount++;
    for (let key = token + STEP; key < end; key = tape.after(key + STEP)) {
      objects.entryCount++;
      if (objects.mapValues) {
        if (tape.kind(key) === ESCAPED_STRING) checkSurrogates(objects.mapValues, tape, key);
        this.value(objects.mapValues, tape, key + STEP);
        continue;
      }
      entry = objects.index.find(tape, key, entry);
      const member = entry.item;
      const isNew = member.lastObject === 0;
      if (member.lastObject === objectNumber) member.repeatedOn ??= lineOf(tape, key);
      else if (member.spellings.lastObject === objectNumber) member.spellings.areDistinct = true;
      member.lastObject = member.spellings.lastObject = objectNumber;
      this.value(member.values, tape, key + STEP);
      if (isNew) this.countKey(objects, member, tape, key);
    }
  }

  private countKey(objects: ObjectSummary, member: Member, tape: Tape, key: number): void {
    const { maxColumns } = this.limits;
    const { size } = objects.members;
    if (tape.kind(key) === ESCAPED_STRING) checkSurrogates(member.values, tape, key);
    this.keyCount++;
    const isDue = objects !== this.records && size >= FIRST_MAP_CHECK && (size & (size - 1)) === 0;
    // Keys that could be fields are kept while there is room, for a table that has published a struct.
    if (isDue && (this.keyCount > maxColumns ? looksLikeMap(objects) : !couldBeStruct(objects))) {
      const before = objects.keyCount;
      this.keyCount -= before - objects.becomeMap().keyCount;
    }
    if (this.records.spellings.size > maxColumns || this.keyCount > maxTrackedKeys(maxColumns)) {
      throw manyColumnsError(maxColumns, tape.placeOf(key));
    }
  }
}

function maxTrackedKeys(maxColumns: number): number {
  return Math.max(maxColumns, 1024) * TRACKED_KEYS_PER_COLUMN;
}

/** Returns whether this string rules out a type that those before it allowed. */
function observeTime(summary: Summary, tape: Tape, token: number): boolean {
  let length = tape.end(token) - tape.start(token);
  if (Number.isNaN(quickMicros(tape.window.view, tape.start(token), tape.end(token)))) {
    const text = textOf(tape, token);
    length = parseTimestamp(text) === undefined ? 0 : text.length;
  }
  const readsAs = length === DATE_LENGTH ? READS_AS.date : length > 0 ? READS_AS.timestamp : READS_AS.text;
  if (readsAs <= summary.strings) return false;
  summary.strings = readsAs;
  return true;
}

function checkSurrogates(summary: Summary, tape: Tape, token: number): void {
  if (summary.loneSurrogateOn !== undefined || !tape.hasSurrogates(token)) return;
  if (hasLoneSurrogate(tape.window.bytes, tape.start(token), tape.end(token))) {
    summary.loneSurrogateOn = lineOf(tape, token);
  }
}

function lineOf(tape: Tape, token: number): number {
  return tape.window.lineOf(tape.start(token));
}

function mixedRecordsError(tape: Tape, token: number): MalformedJsonError {
  const contrast = tape.kind(token) === OBJECT ? 'an object, unlike' : 'not an object, unlike';
  return new MalformedJsonError(
    lineOf(tape, token),
    `the record at ${tape.placeOf(token)} is ${contrast} those before it: ${spellingOf(tape, token)}`,
    'Remove the stray lines, or make every record an object, and deliver the file again.',
  );
}
