import {
  Disposable,
  type Position,
  Selection,
  type TextDocument,
  type TextDocumentChangeEvent,
  type TextEditor,
  TextEditorRevealType,
  type Uri,
  window,
  workspace,
} from "vscode";
import { catchUp } from "../buffers/catch-up";

interface Place {
  selections: readonly Selection[];
  /** The text of each line on which a selection starts or ends. */
  lines: Map<number, string>;
  /** The file has moved, and its new tab has not been shown yet. */
  awaitsEditor?: boolean;
}

/** Remembers each tab's cursors, and puts them back where a reload or a move would lose them. */
export class Places {
  /** By URI and editor group. */
  private readonly places = new Map<string, Map<number | undefined, Place>>();
  private readonly listeners = Disposable.from(
    window.onDidChangeTextEditorSelection(({ textEditor }) => this.note(textEditor)),
    window.onDidChangeVisibleTextEditors(() => this.noteVisible()),
    workspace.onDidChangeTextDocument((event) => this.changed(event)),
    workspace.onDidCloseTextDocument(
      ({ uri, isClosed }) => isClosed && this.places.delete(uri.toString()),
    ),
  );

  constructor() {
    this.noteVisible();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** Gives the cursors of a file's tabs to those that are about to open at its new path. */
  move(from: Uri, to: Uri): void {
    const places = [...(this.places.get(from.toString()) ?? [])];
    this.places.set(
      to.toString(),
      new Map(places.map(([group, place]) => [group, { ...place, awaitsEditor: true }])),
    );
  }

  private noteVisible(): void {
    for (const editor of window.visibleTextEditors) this.note(editor);
  }

  private note(editor: TextEditor): void {
    const { document, viewColumn } = editor;
    if (document.uri.scheme !== "file") return;
    const byGroup = this.places.get(document.uri.toString()) ?? new Map();
    this.places.set(document.uri.toString(), byGroup);
    const earlier: Place | undefined = byGroup.get(viewColumn);
    if (earlier?.awaitsEditor && document.offsetAt(editor.selection.end) === 0) {
      editor.selections = earlier.selections;
      editor.revealRange(editor.selection, TextEditorRevealType.InCenterIfOutsideViewport);
    }
    const { selections } = editor;
    const ends = selections.flatMap(({ start, end }) => [start.line, end.line]);
    const lines = ends.filter((line) => line < document.lineCount);
    byGroup.set(viewColumn, {
      selections,
      lines: new Map(lines.map((line) => [line, document.lineAt(line).text])),
    });
  }

  /** A reload replaces all from the first changed line to the last, and sweeps cursors to the end. */
  private async changed(event: TextDocumentChangeEvent): Promise<void> {
    const { document, contentChanges, reason } = event;
    const [change] = contentChanges;
    if (!change || contentChanges.length > 1 || reason || document.isDirty) return;
    const { range, text } = change;
    const swept = window.visibleTextEditors.flatMap((editor) => {
      const place = this.places.get(editor.document.uri.toString())?.get(editor.viewColumn);
      const isSwept = place?.selections.some((each) => range.intersection(each));
      return editor.document === document && place && isSwept ? [{ editor, place }] : [];
    });
    if (swept.length === 0) return;
    const { version } = document;
    await catchUp(document);
    if (document.isDirty || document.version !== version) return;

    const lastLine = range.start.line + text.split("\n").length - 1;
    for (const { editor, place } of swept) {
      const carry = (position: Position): Position => {
        const { line } = position;
        if (line < range.start.line) return position;
        if (position.isAfterOrEqual(range.end) && range.end.character === 0)
          return position.with(line + lastLine - range.end.line);
        const near = Math.min(line, lastLine);
        const found = nearestLine(
          document,
          place.lines.get(line),
          near,
          range.start.line,
          lastLine,
        );
        return document.validatePosition(position.with(found));
      };
      editor.selections = place.selections.map(
        ({ anchor, active }) => new Selection(carry(anchor), carry(active)),
      );
    }
  }
}

/** The line from `first` to `last` that has this text and is nearest to `near`, or else `near`. */
function nearestLine(
  document: TextDocument,
  text: string | undefined,
  near: number,
  first: number,
  last: number,
): number {
  for (let distance = 0; distance <= last - first; distance++)
    for (const line of [near + distance, near - distance])
      if (line >= first && line <= last && document.lineAt(line).text === text) return line;
  return near;
}
