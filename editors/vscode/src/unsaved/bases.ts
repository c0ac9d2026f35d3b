import { Disposable, type TextDocument, workspace } from "vscode";
import { isOnDisk } from "../buffers/disk";

/**
 * While no daemon is watching, notes the last text that each document shared with its file. If both
 * change before one connects, it needs that text to merge them.
 */
export class Bases {
  private texts = new WeakMap<TextDocument, string>();
  private listeners: Disposable | undefined;

  watch(): void {
    if (this.listeners) return;
    this.listeners = Disposable.from(
      workspace.onDidOpenTextDocument((document) => this.note(document)),
      workspace.onDidChangeTextDocument(({ document }) => this.note(document)),
      workspace.onDidSaveTextDocument((document) => this.note(document)),
    );
    for (const document of workspace.textDocuments) void this.note(document);
  }

  /** Stops watching, and gives up what it has noted. */
  handOver(): WeakMap<TextDocument, string> {
    const { texts } = this;
    this.listeners?.dispose();
    this.listeners = undefined;
    this.texts = new WeakMap();
    return texts;
  }

  private async note(document: TextDocument): Promise<void> {
    if (document.uri.scheme !== "file" || document.isDirty) return;
    const { texts } = this;
    const text = document.getText();
    // The dirty flag trails a change, and a restored backup, so only the file can tell.
    if (await isOnDisk(document, text)) texts.set(document, text);
  }
}
