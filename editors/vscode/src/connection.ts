import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { LogOutputChannel } from "vscode";
import { CloseAction, ErrorAction, LanguageClient } from "vscode-languageclient/node";
import { roundTrip } from "./buffers/catch-up";
import { follow } from "./buffers/follow";
import { applyGuarded } from "./buffers/guard";
import { Mirror } from "./buffers/mirror";
import { reload } from "./buffers/reload";
import { save } from "./buffers/save";
import { hasHotExit } from "./buffers/state";
import { executable } from "./executable";
import * as protocol from "./protocol";
import { Places } from "./typing/places";
import { Suggestions } from "./typing/suggestions";

/** Longer than `ropewalk lsp` itself waits for a daemon to start. */
const answerSeconds = 15;
const silenceMs = 3000;

/** One run of `ropewalk lsp`. It is never restarted: the next connection mirrors all anew. */
export class Connection extends LanguageClient {
  readonly mirror = new Mirror(this);
  readonly closed: Promise<void>;
  private readonly places = new Places();
  private readonly suggestions = new Suggestions(({ uri }) =>
    Boolean(this.mirror.find(uri.toString())?.underWay),
  );
  private complaint = "";

  /**
   * Rejects with the reason if the program cannot be run or the daemon does not accept us. The
   * signal hangs up, also later.
   */
  static async open(log: LogOutputChannel, signal: AbortSignal): Promise<Connection> {
    const { command, cwd } = executable();
    const relay = spawn(command, ["lsp"], { cwd });
    await once(relay, "spawn");
    const connection = new Connection(relay, log);
    signal.addEventListener("abort", () => connection.hangUp());
    const timer = setTimeout(() => {
      connection.complaint = `"${command} lsp" did not answer in ${answerSeconds} seconds.`;
      connection.hangUp();
    }, 1000 * answerSeconds);
    try {
      signal.throwIfAborted();
      await Promise.race([connection.start(), connection.closed]);
      if (!connection.isRunning()) throw new Error(`${command} lsp exited.`);
      return connection;
    } catch (error) {
      connection.hangUp();
      await connection.closed;
      throw connection.complaint ? new Error(connection.complaint) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  private constructor(
    private readonly relay: ChildProcessWithoutNullStreams,
    log: LogOutputChannel,
  ) {
    super("ropewalk", "Ropewalk", async () => ({ reader: relay.stdout, writer: relay.stdin }), {
      outputChannel: log,
      initializationOptions: protocol.initializationOptions,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
      middleware: {
        workspace: { handleApplyEdit: (edit) => applyGuarded(this.mirror, this.suggestions, edit) },
      },
    });
    relay.stderr.setEncoding("utf8").on("data", (text: string) => {
      log.error(text);
      this.complaint = text.trim().split("\n").at(-1) || this.complaint;
    });
    this.closed = new Promise<void>((resolve) => relay.on("close", () => resolve())).then(() => {
      for (const part of [this.mirror, this.suggestions, this.places]) part.dispose();
    });
    this.onNotification(protocol.peerReady, () => this.giveWayIfSilent());
    this.onRequest(protocol.sync, ({ uri }) => this.mirror.report(uri));
    this.onRequest(protocol.save, (order) => save(this.mirror, order));
    this.onRequest(protocol.reload, ({ uri }) => reload(this.mirror, uri));
    this.onRequest(protocol.follow, ({ uri, newUri }) =>
      follow(this.mirror, this.places, uri, newUri),
    );
  }

  /**
   * A remote extension outlives a window that crashed or was closed in a hurry, and is told nothing.
   * Its successor then needs the unsaved work. Silence alone is no cause to leave: a window that is
   * only slow could save over what agents wrote meanwhile.
   */
  private async giveWayIfSilent(): Promise<void> {
    const answers = await Promise.race([roundTrip().then(() => true), sleep(silenceMs, false)]);
    if (answers || !hasHotExit() || !this.isRunning()) return;
    this.warn("The window does not answer, so its files count as closed until it does.", "", false);
    try {
      await this.sendNotification(protocol.windowLost, {});
      await this.stop();
    } catch {
      this.hangUp();
    }
  }

  /** Leaves without `shutdown`, so the daemon keeps protecting unsaved work until we are back. */
  private hangUp(): void {
    const { relay } = this;
    relay.kill();
    // A wrong program may ignore the signal, or leave a child that holds the pipes.
    const timer = setTimeout(() => {
      relay.kill("SIGKILL");
      for (const pipe of [relay.stdin, relay.stdout, relay.stderr]) pipe.destroy();
    }, 1000);
    void this.closed.then(() => clearTimeout(timer));
  }

  /** Only logs: the status bar tells of trouble, and a daemon's restart is no cause for a pop-up. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
