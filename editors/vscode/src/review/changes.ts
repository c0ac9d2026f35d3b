import { commands, Disposable, EventEmitter, type TextDocument, Uri, workspace } from "vscode";
import { versionOf } from "../buffers/mirror";
import { localFolders } from "../folders";
import type { Link } from "../link";
import * as protocol from "../protocol";
import { Turns } from "../turns";

/** Typing and agents' edits come in bursts, and one request covers all that falls in this time. */
const gatherMs = 150;

/** The daemon's answer to what awaits review, in the workspace and in open documents. */
export class Changes {
  private readonly files = new Map<string, protocol.ChangedFile>();
  private readonly unreadable = new Map<string, protocol.SkippedFile>();
  private readonly outdated = new Set<string>();
  private readonly changed = new EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listeners: Disposable;
  private timer: NodeJS.Timeout | undefined;
  private readonly requests = new Turns();

  constructor(private readonly link: Link) {
    const disk = workspace.createFileSystemWatcher("**");
    this.listeners = Disposable.from(
      disk,
      ...[disk.onDidCreate, disk.onDidChange, disk.onDidDelete].map((event) =>
        event((uri) => this.outdateUnder(uri)),
      ),
      link.onDidOpen((connection) =>
        connection.onNotification(protocol.changesUpdated, ({ uris }) => {
          for (const uri of uris) this.outdate(Uri.parse(uri));
        }),
      ),
      link.onDidChange(() => this.refresh(true)),
      workspace.onDidChangeWorkspaceFolders(() => this.refresh(true)),
      workspace.onDidOpenTextDocument(({ uri }) => this.outdate(uri)),
      workspace.onDidCloseTextDocument(({ uri }) => this.outdate(uri)),
      // Also without hunks, since a redo brings back those that an undo took away.
      workspace.onDidChangeTextDocument(({ document }) => this.outdate(document.uri)),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
  }

  all(): protocol.ChangedFile[] {
    return [...this.files.values()].sort((a, b) => a.uri.localeCompare(b.uri));
  }

  skipped(): protocol.SkippedFile[] {
    return [...this.unreadable.values()];
  }

  runs(): protocol.Run[] {
    const runs = this.all().flatMap((file) => file.sessions);
    return [...new Map(runs.map((run) => [run.id, run])).values()];
  }

  of(uri: Uri): protocol.ChangedFile | undefined {
    return this.files.get(uri.toString());
  }

  /** The document's hunks; none if they are in another text, such as a second editor's. */
  hunksIn(document: TextDocument): protocol.Hunk[] {
    const file = this.of(document.uri);
    return file && file.version !== null ? file.hunks : [];
  }

  /** Whether the lines of the document's hunks still hold, as it has not changed since. */
  isCurrent(document: TextDocument): boolean {
    const version = this.of(document.uri)?.version;
    const buffer = this.link.connection?.mirror.find(document.uri.toString());
    return version == null || !buffer || version === versionOf(buffer);
  }

  /** Asks about all that is outdated, without the usual wait. Requests take turns. */
  refresh(everything = false): Promise<void> {
    // A request fails when the connection ends, and the next connection asks about everything.
    return this.requests.take(() => this.ask(everything)).catch(() => {});
  }

  private outdate(uri: Uri): void {
    if (uri.scheme !== "file") return;
    this.outdated.add(uri.toString());
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.refresh();
    }, gatherMs);
  }

  /** The daemon does not watch closed files, which a checkout may put back or remove. */
  private outdateUnder(changed: Uri): void {
    const prefix = `${changed}/`;
    for (const uri of [...this.files.keys(), ...this.unreadable.keys()])
      if (`${uri}/`.startsWith(prefix)) this.outdate(Uri.parse(uri));
  }

  private async ask(everything: boolean): Promise<void> {
    const { connection } = this.link;
    const asked = everything
      ? workspace.textDocuments.map(({ uri }) => uri.toString())
      : [...this.outdated];
    this.outdated.clear();
    if (!everything && asked.length === 0) return;
    const uris = asked.filter(
      (uri) => connection?.mirror.find(uri) || workspace.getWorkspaceFolder(Uri.parse(uri)),
    );
    const folders = everything ? localFolders().map(String) : [];
    const answer = await connection?.sendRequest(protocol.changes, { uris, folders });

    const answered = everything ? undefined : asked;
    const differences = [
      replaceEntries(this.files, answered, answer?.files),
      replaceEntries(this.unreadable, answered, answer?.skipped),
    ];
    if (differences.includes(true)) this.announce();
  }

  private announce(): void {
    const paths = [...this.files.keys()].map((uri) => Uri.parse(uri).fsPath);
    void commands.executeCommand("setContext", "ropewalk.changedPaths", paths);
    void commands.executeCommand("setContext", "ropewalk.hasChanges", paths.length > 0);
    this.changed.fire();
  }
}

/** Puts an answer in place of the entries that were asked about, or of all. False if both are none. */
function replaceEntries<Entry extends { uri: string }>(
  entries: Map<string, Entry>,
  asked: string[] = [...entries.keys()],
  answer: Entry[] = [],
): boolean {
  const dropped = asked.filter((uri) => entries.delete(uri));
  for (const entry of answer) {
    const uri = Uri.parse(entry.uri).toString();
    entries.set(uri, { ...entry, uri });
  }
  return dropped.length > 0 || answer.length > 0;
}
