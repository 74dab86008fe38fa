import type { Clock } from '../../shared/clock.ts';
import { collect } from '../../shared/collections.ts';
import { LandfallError, TransientError } from '../../shared/errors.ts';
import type { Runtime } from '../../shared/lake/lake.ts';
import type { Store } from '../../shared/store/store.ts';
import type { World } from './world.ts';

const MAX_SKEW_MS = 3000;
const never = (): Promise<never> => new Promise(() => {});

export type Outcome<Result> = { result: Result } | { error: LandfallError } | { isKilled: true };

/** One invocation or command. It has its own clock, and can fail, stall or die on either side of any request. */
export class Process {
  readonly runtime: Runtime;
  /** Whether it was killed, or one of its requests was made to fail. */
  wasHurt = false;
  readonly #world: World;
  readonly #name: string;
  #isOver = false;
  #onKill = (): void => {};

  constructor(world: World, kind: string) {
    this.#world = world;
    this.#name = `${kind}${world.count(kind)}`;
    const { glue, shardSizes } = world;
    this.runtime = {
      store: this.#store(),
      clock: this.#clock(),
      catalog: glue?.catalogOf(this),
      shardSizes,
      rowsPerMergedFile: 2,
      minFilesToAppend: 1,
      sparesRequests: kind === 'commit',
      shardCache: kind === 'ingest' || kind === 'commit' ? world.shardCache : undefined,
    };
  }

  /** An error that is not one of landfall's own is a bug, and is thrown on. So is talk of damage, as there is none. */
  async run<Result>(work: () => Promise<Result>): Promise<Outcome<Result>> {
    const killed = new Promise<Outcome<Result>>((resolve) => {
      this.#onKill = () => resolve({ isKilled: true });
    });
    this.#world.running++;
    try {
      return await Promise.race([killed, work().then((result) => ({ result }))]);
    } catch (error) {
      return { error: this.accept(error) };
    } finally {
      this.#isOver = true;
      this.#world.running--;
    }
  }

  accept(error: unknown): LandfallError {
    if (!(error instanceof LandfallError) || error.message.includes('damaged')) throw error;
    this.#world.log(this.#name, `fails: ${error.message}`);
    return error;
  }

  /** Once a request is on the wire, it lands even if its signal aborts or its sender dies. */
  async request<Result>(what: string, effect: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const world = this.#world;
    await this.#hazard(`before ${what}`);
    signal?.throwIfAborted();
    await world.timeline.sleep(world.chance.between(1, 30));
    world.log(this.#name, what);
    const reply = effect();
    await reply.catch(() => {});
    await this.#hazard(`after ${what}`);
    return reply;
  }

  async #hazard(when: string): Promise<void> {
    const { chance, faults, timeline } = this.#world;
    if (chance.happens(faults.lag)) await timeline.sleep(chance.between(100, 3000));
    if (chance.happens(faults.stall)) {
      this.#note('stall', when);
      await timeline.sleep(chance.between(30_000, 150_000));
    }
    if (!this.#isOver && chance.happens(faults.kill)) {
      this.#note('kill', when);
      this.wasHurt = true;
      this.#isOver = true;
      this.#onKill();
    }
    if (this.#isOver) return never();
    if (chance.happens(faults.error)) {
      this.#note('error', when);
      this.wasHurt = true;
      throw new TransientError(`A fault ${when}`);
    }
  }

  #note(fault: string, when: string): void {
    this.#world.count(fault);
    this.#world.log(this.#name, `${fault.toUpperCase()} ${when}`);
  }

  #store(): Store {
    const world = this.#world;
    const { store } = world;
    const read: Store['read'] = (url, options) => this.request(`read ${url}`, () => store.read(url, options));
    return {
      read,
      stat: (url) => this.request(`stat ${url}`, () => store.stat(url)),
      // Short pages, so that a listing is no snapshot.
      list: (prefix, options) =>
        this.request(`list ${prefix}`, () => store.list(prefix, { ...options, limit: options?.limit ?? 6 })),
      async *stream(url, options) {
        yield (await read(url, options)).bytes;
      },
      write: async (url, body, { signal, ...condition } = {}) => {
        const bytes = body instanceof Uint8Array ? body : Buffer.concat(await collect(body));
        const write = async () => {
          const written = await store.write(url, bytes, condition);
          world.onChange(url);
          return written;
        };
        const send = () => this.request(`write ${url}`, write, signal);
        // The reply is lost, and the client sends the request again.
        if (world.chance.happens(world.faults.error)) {
          world.count('lost reply');
          await send().catch(() => {});
        }
        return send();
      },
      delete: async (urls, options) => {
        const remove = async () => {
          await store.delete(urls);
          for (const url of urls) world.onChange(url);
        };
        return this.request(`delete ${urls.join(' ')}`, remove, options?.signal);
      },
    };
  }

  #clock(): Clock {
    const { chance, timeline } = this.#world;
    const skewMs = chance.between(-MAX_SKEW_MS, MAX_SKEW_MS);
    let ids = 0;
    return {
      now: () => timeline.now + skewMs,
      sleep: (ms) => timeline.sleep(ms),
      timeout: (ms) => {
        const controller = new AbortController();
        timeline.after(ms, () => this.#isOver || controller.abort(new DOMException('Timed out', 'TimeoutError')));
        return controller.signal;
      },
      random: () => chance.next(),
      uniqueId: () => `${this.#name}x${ids++}`,
    };
  }
}
