import { hash } from 'node:crypto';
import { rememberingLast } from './compact.ts';

/** A short name for a JSON value: equal values have equal names. */
export function fingerprint(value: unknown): string {
  return digestOf(JSON.stringify(value));
}

const digestOf = rememberingLast((text: string) => hash('sha256', text, 'hex').slice(0, 16));
