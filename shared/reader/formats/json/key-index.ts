import type { Tape } from './tape.ts';
import { needsDecoding, textOf } from './text.ts';

export interface KeyEntry<Item> {
  readonly key: string;
  readonly item: Item;
  /** The key's bytes as first seen: its whole words, and the up to three bytes after them. */
  readonly words: number[];
  readonly rest: number;
  readonly byteLength: number;
  /** The key that came after this one last time. */
  next: KeyEntry<Item> | undefined;
}

/** Finds what belongs to an object's key. Keys mostly come in the same order, so it starts with a guess. */
export class KeyIndex<Item> {
  private readonly entries = new Map<string, KeyEntry<Item>>();
  /** By a hash of their first spelling. Of keys that share one, the others are found by their text. */
  private readonly hashed = new Map<number, KeyEntry<Item>>();
  private readonly itemFor: (key: string) => Item;
  private first: KeyEntry<Item> | undefined;

  constructor(itemFor: (key: string) => Item) {
    this.itemFor = itemFor;
  }

  /** `previous` is what this gave for the object's key before. */
  find(tape: Tape, token: number, previous: KeyEntry<Item> | undefined): KeyEntry<Item> {
    const guess = previous === undefined ? this.first : previous.next;
    return guess !== undefined && isSpelled(guess, tape, token) ? guess : this.lookUp(tape, token, previous);
  }

  private lookUp(tape: Tape, token: number, previous: KeyEntry<Item> | undefined): KeyEntry<Item> {
    let entry = this.hashed.get(hashOf(tape, token));
    if (entry === undefined || !isSpelled(entry, tape, token)) {
      entry = this.entries.get(textOf(tape, token)) ?? this.add(tape, token);
    }
    if (previous === undefined) this.first = entry;
    else previous.next = entry;
    return entry;
  }

  private add(tape: Tape, token: number): KeyEntry<Item> {
    const { window } = tape;
    const start = tape.start(token);
    const end = tape.end(token);
    const key = needsDecoding(tape.kind(token)) ? textOf(tape, token) : window.copyText(start, end);
    const words: number[] = [];
    let at = start;
    for (; at + 4 <= end; at += 4) words.push(window.view.getInt32(at, true));
    const rest = partOfWord(window.view, at, end);
    const entry = { key, item: this.itemFor(key), words, rest, byteLength: end - start, next: undefined };
    this.entries.set(key, entry);
    this.hashed.set(hashOf(tape, token), entry);
    return entry;
  }
}

function isSpelled({ words, rest, byteLength }: KeyEntry<unknown>, tape: Tape, token: number): boolean {
  const { view } = tape.window;
  const end = tape.end(token);
  let at = tape.start(token);
  if (end - at !== byteLength) return false;
  let difference = 0;
  for (let index = 0; index < words.length; index++, at += 4) difference |= view.getInt32(at, true) ^ words[index];
  return difference === 0 && partOfWord(view, at, end) === rest;
}

function hashOf(tape: Tape, token: number): number {
  const { view } = tape.window;
  const end = tape.end(token);
  let at = tape.start(token);
  let hash = 0;
  for (; at + 4 <= end; at += 4) hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), 0x2c1b3c6d);
  return hash ^ partOfWord(view, at, end);
}

function partOfWord(view: DataView, at: number, end: number): number {
  return view.getInt32(at, true) & ~(-1 << ((end - at) << 3));
}
