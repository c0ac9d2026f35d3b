import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { EventEmitter, type LogOutputChannel } from "vscode";
import { roundTrip } from "./buffers/catch-up";
import { Connection } from "./connection";
import { Bases } from "./unsaved/bases";

const firstDelayMs = 200;
const longestDelayMs = 10_000;

/** Keeps a connection to the daemon for as long as the window lives. */
export class Link {
  connection: Connection | undefined;
  /** Why the last attempt to connect failed. */
  failure: NodeJS.ErrnoException | undefined;
  private readonly changed = new EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly opened = new EventEmitter<Connection>();
  /** Fires before a new connection reports any buffer, so that listeners miss no notification. */
  readonly onDidOpen = this.opened.event;
  private readonly bases = new Bases();
  private closing = false;
  /** Ends the present attempt, its connection, or the wait that follows them. */
  private attempt = new AbortController();

  constructor(private readonly log: LogOutputChannel) {}

  async run(): Promise<void> {
    this.bases.watch();
    for (let delay = firstDelayMs; !this.closing; delay = Math.min(2 * delay, longestDelayMs)) {
      this.attempt = new AbortController();
      const { signal } = this.attempt;
      try {
        await roundTrip();
        const connection = await Connection.open(this.log, signal);
        this.opened.fire(connection);
        // Until it knows which buffers are unsaved, the daemon would answer from the disk.
        await connection.mirror.start(this.bases.handOver());
        this.become(connection, undefined);
        await connection.closed;
        this.become(undefined, undefined);
        delay = firstDelayMs;
      } catch (error) {
        if (!signal.aborted)
          this.become(undefined, error instanceof Error ? error : new Error(String(error)));
      }
      this.bases.watch();
      await sleep(delay, undefined, { signal }).catch(() => {});
    }
  }

  /** Starts again at once, with the program that the settings name now. */
  reconnect(): void {
    this.attempt.abort();
    this.become(undefined, undefined);
  }

  async close(): Promise<void> {
    this.closing = true;
    // The last keys may have come with the order to close, and are not written yet.
    await nextTurn();
    await this.connection?.stop();
  }

  private become(connection: Connection | undefined, failure: Error | undefined): void {
    this.connection = connection;
    this.failure = failure;
    this.changed.fire();
  }
}
