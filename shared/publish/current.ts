import type { Guard } from '../lake/catalog.ts';
import type { Snapshot } from '../lake/snapshot.ts';
import { gluePublisher } from './glue/publisher.ts';
import { icebergPublisher } from './iceberg/publisher.ts';
import type { Publication, Publisher, PublishTarget } from './publisher.ts';
import type { PublishProblem } from './symlink/partition-objects.ts';
import { symlinkPublisher } from './symlink/publisher.ts';

/** In this order, because each may point at what those before it wrote, as Glue does at manifests. */
const PUBLISHERS: Publisher[] = [symlinkPublisher, icebergPublisher, gluePublisher];

export type Published = Pick<Publication, 'warnings' | 'wasDenied' | 'foreignCommit'>;

/** Stage 8. Has every publisher match the snapshot, for these partitions. `guard` stops writes before the claim ends. */
export async function publishCurrent(
  target: PublishTarget,
  snapshot: Snapshot,
  partitions: Publication['partitions'],
  guard: Guard,
  options: Partial<Pick<Publication, 'keepsDefinition' | 'soleChange' | 'isOvertaken'>> = {},
): Promise<Published> {
  const publication: Publication = {
    target,
    snapshot,
    partitions,
    guard,
    keepsDefinition: false,
    ...options,
    written: [],
    leaving: [],
    warnings: [],
  };
  const publishers = PUBLISHERS.map((publisher) => publisher.begin(publication));
  for (const steps of publishers) await steps.prepare?.();
  for (const steps of publishers) await steps.write?.();
  for (const steps of publishers.toReversed()) await steps.remove?.();
  for (const steps of publishers) await steps.complete?.();
  const { warnings, wasDenied, foreignCommit } = publication;
  return { warnings, ...(wasDenied && { wasDenied }), ...(foreignCommit && { foreignCommit }) };
}

/** How what is published differs from the snapshot. Reads only. */
export async function checkCurrent(target: PublishTarget, snapshot: Snapshot): Promise<PublishProblem[]> {
  return (await Promise.all(PUBLISHERS.map((publisher) => publisher.check?.(target, snapshot) ?? []))).flat();
}
