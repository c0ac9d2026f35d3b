import {
  Disposable,
  RelativePattern,
  type TextDocument,
  type TextDocumentChangeEvent,
  Uri,
  workspace,
} from "vscode";
import type { BaseLanguageClient, TextEdit } from "vscode-languageclient/node";
import * as protocol from "../protocol";
import { catchUp } from "./catch-up";
import { stampOf } from "./disk";
import { isLossy, stateOf } from "./state";
import { trimsLast } from "./trims";

/** A document that the daemon has a copy of. */
interface Mirrored {
  document: TextDocument;
  /** Added to the document's version, which starts again at 1 each time that it is opened. */
  versionOffset: number;
  /** The file's stamp when an agent's edit last found the document saved. */
  stampBeforeEdit?: string;
  /** The file's stamp when the document was last seen to be saved. */
  stampWhenSaved?: string;
  /** The agent's edit that is being applied, and whether the document was dirty meanwhile. */
  underWay?: { edits: TextEdit[]; sawDirty: boolean };
  /** The person's save is waiting for a merge. */
  isSaving?: boolean;
  watcher: Disposable;
  /** The text that it was loaded from, until the first report has told it. */
  base?: string;
}

/** The version by which the daemon knows the document's present text. */
export function versionOf({ document, versionOffset }: Mirrored): number {
  return document.version + versionOffset;
}

/**
 * Keeps the daemon's copies exact. The client's own synchronisation will not do: it repeats
 * versions, and at a change of language it closes the document, as if its text were discarded.
 */
export class Mirror {
  private readonly buffers = new Map<string, Mirrored>();
  private highestVersion = 0;
  private listeners: Disposable | undefined;

  constructor(private readonly client: BaseLanguageClient) {}

  /** `bases` are the texts that documents were loaded from, where the daemon cannot know them. */
  async start(bases: WeakMap<TextDocument, string>): Promise<void> {
    this.listeners = Disposable.from(
      workspace.onDidOpenTextDocument((document) => this.opened(document)),
      workspace.onDidChangeTextDocument((event) => this.changed(event)),
      workspace.onDidSaveTextDocument((document) => this.saved(document)),
      workspace.onDidCloseTextDocument((document) => this.closed(document)),
    );
    await Promise.all(
      workspace.textDocuments.map((document) => this.opened(document, bases.get(document))),
    );
    await this.send(protocol.ready.method, {});
  }

  dispose(): void {
    this.listeners?.dispose();
    for (const { watcher } of this.buffers.values()) watcher.dispose();
    this.buffers.clear();
  }

  find(uri: string): Mirrored | undefined {
    return this.buffers.get(Uri.parse(uri).toString());
  }

  /** Sends a document's state as it is in the window now, after all its changes. */
  async report(uri: string): Promise<void> {
    const buffer = this.find(uri);
    if (!buffer) return;
    const { document } = buffer;
    const [lossy, stamp] = await Promise.all([isLossy(document), stampOf(document)]);
    await catchUp(document);
    if (this.find(uri) !== buffer) return;
    const state = { ...stateOf(document), lossy };
    if (!state.dirty) buffer.stampWhenSaved = stamp;
    const base = state.dirty ? buffer.base : undefined;
    buffer.base = undefined;
    await this.send(protocol.bufferState.method, { uri, base, state });
  }

  private async opened(document: TextDocument, base?: string): Promise<void> {
    const uri = document.uri.toString();
    if (document.uri.scheme !== "file" || this.buffers.get(uri)?.document === document) return;
    // VS Code reloads a saved document when any watcher sees its file change, but by itself it
    // watches only the workspace and the visible tabs.
    const watcher = workspace.createFileSystemWatcher(
      new RelativePattern(Uri.joinPath(document.uri, ".."), "*"),
    );
    const buffer = { document, versionOffset: this.highestVersion, watcher, base };
    this.buffers.set(uri, buffer);
    const textDocument = {
      ...this.identify(buffer),
      languageId: document.languageId,
      text: document.getText(),
    };
    await this.send("textDocument/didOpen", { textDocument });
    await this.report(uri);
  }

  private changed({ document, contentChanges }: TextDocumentChangeEvent): void {
    const uri = document.uri.toString();
    const buffer = this.buffers.get(uri);
    if (!buffer) return;
    if (buffer.underWay && document.isDirty) buffer.underWay.sawDirty = true;
    if (contentChanges.length > 0) {
      const { asRange } = this.client.code2ProtocolConverter;
      const changes = contentChanges.map(({ range, text }) => ({
        range: asRange(range),
        newText: text,
      }));
      const ordered = buffer.underWay ? trimsLast(changes, buffer.underWay.edits) : changes;
      void this.send("textDocument/didChange", {
        textDocument: this.identify(buffer),
        contentChanges: ordered.map(({ range, newText }) => ({ range, text: newText })),
      });
    }
    // An event without changes is about the dirty flag or the encoding. Typing needs no report.
    if (contentChanges.length === 0 || !document.isDirty) void this.report(uri);
  }

  private saved(document: TextDocument): void {
    const uri = document.uri.toString();
    if (!this.buffers.has(uri)) return;
    void this.send("textDocument/didSave", { textDocument: { uri } });
    void this.report(uri);
  }

  private closed(document: TextDocument): void {
    if (!document.isClosed) return; // a change of language is told as a close and an open
    const uri = document.uri.toString();
    this.buffers.get(uri)?.watcher.dispose();
    if (this.buffers.delete(uri))
      void this.send("textDocument/didClose", { textDocument: { uri } });
  }

  private identify(buffer: Mirrored): { uri: string; version: number } {
    const version = versionOf(buffer);
    this.highestVersion = Math.max(this.highestVersion, version);
    return { uri: buffer.document.uri.toString(), version };
  }

  /** Sending fails only when the connection has ended, and the next one sends everything again. */
  private send(method: string, params: object): Promise<void> {
    return this.client.sendNotification(method, params).catch(() => {});
  }
}
