/** How the owner of a claim keeps it alive, and stops writing before it ends. claims.ts says what claims are for. */
import { TransientError } from '../errors.ts';
import type { Guard } from '../lake/catalog.ts';
import type { Claim, Head } from '../lake/head.ts';
import { MAX_SWAP_ATTEMPTS, type Table, type TableView } from '../lake/table.ts';

export const CLAIM_MS = 60_000;
const RENEW_BELOW_MS = 40_000;
/** Covers a write that is already on the wire, and clocks that differ. */
const SAFETY_MS = 15_000;

class ClaimLostError extends TransientError {}

/** Renews the claim when it runs low, and gives each write a signal that stops it before the claim ends. */
export function guardOf(table: Table, claim: Claim): Guard {
  const { clock } = table.lake;
  const isOwn = ({ id }: Claim): boolean => id === claim.id;
  let { expiresMs } = claim;
  let renewal: Promise<void> | undefined;
  const renew = async (): Promise<void> => {
    const { body } = await table.update(async ({ body: head }) => {
      if (!head.claims.some(isOwn)) throw new ClaimLostError('Another worker has adopted the claim');
      const extend = (open: Claim): Claim => (isOwn(open) ? { ...open, expiresMs: clock.now() + CLAIM_MS } : open);
      return { ...head, claims: head.claims.map(extend) };
    });
    expiresMs = (body.claims.find(isOwn) as Claim).expiresMs;
    renewal = undefined;
  };
  return async () => {
    while (expiresMs - clock.now() < RENEW_BELOW_MS) {
      renewal ??= renew();
      await renewal;
    }
    return clock.timeout(expiresMs - clock.now() - SAFETY_MS);
  };
}

/** Whether writing stopped because its claim was adopted, or ran out under a write. */
export function hasLapsed(error: unknown): boolean {
  return error instanceof ClaimLostError || (error instanceof Error && /^(Timeout|Abort)Error$/.test(error.name));
}

/**
 * Has `work` write under a claim on no partition, which its first write takes. Clean-up waits for every claim, so
 * nothing that the view names is deleted while `work` can still write. If the claim lapses, `work` starts again.
 */
export async function holdingOffCleanUp<Result>(
  table: Table,
  work: (view: TableView, guard: Guard) => Promise<Result>,
): Promise<Result> {
  const { clock } = table.lake;
  const id = clock.uniqueId();
  const others = ({ claims }: Head): Claim[] => claims.filter((claim) => claim.id !== id);
  const takeClaim = async ({ epoch }: Head): Promise<Guard> => {
    const claim: Claim = { id, partitions: [], expiresMs: clock.now() + CLAIM_MS, keepsDefinition: true };
    await table.update(async ({ body }) => {
      if (body.epoch !== epoch) throw new ClaimLostError('Clean-up came before the claim');
      return { ...body, claims: [...others(body), claim] };
    });
    return guardOf(table, claim);
  };
  try {
    for (let attempt = 0; attempt < MAX_SWAP_ATTEMPTS; attempt++) {
      const view = await table.read();
      let claimed: Promise<Guard> | undefined;
      try {
        return await work(view, async () => {
          claimed ??= takeClaim(view.body);
          return (await claimed)();
        });
      } catch (error) {
        if (!hasLapsed(error)) throw error;
      }
    }
    throw new TransientError(`Writes to table ${table.name} keep timing out`, 'Try again.');
  } finally {
    await table.update(async ({ body }) =>
      others(body).length < body.claims.length ? { ...body, claims: others(body) } : undefined,
    );
  }
}
