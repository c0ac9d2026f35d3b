import {
  type DecorationRenderOptions,
  Disposable,
  MarkdownString,
  OverviewRulerLane,
  type TextDocument,
  ThemeColor,
  window,
} from "vscode";
import { inert } from "../inert";
import type { Hunk } from "../protocol";
import type { Changes } from "./changes";
import { linesOf } from "./subject";
import { byCommands, changedSince, timeOf } from "./wording";

/** Tints the lines that an agent wrote, and draws a rule where it only removed some. */
export function showMarks(changes: Changes): Disposable {
  const written = markStyle("editorGutter.addedBackground", {
    backgroundColor: new ThemeColor("ropewalk.writtenLineBackground"),
    borderWidth: "0 0 0 2px",
  });
  const removed = markStyle("editorGutter.deletedBackground", { borderWidth: "2px 0 0 0" });

  function draw(): void {
    for (const editor of window.visibleTextEditors) {
      const { document } = editor;
      // Until fresh hunks arrive, VS Code moves the marks along with the typing.
      if (!changes.isCurrent(document)) continue;
      const hunks = changes.hunksIn(document);
      const marks = (isRemoval: boolean) =>
        hunks
          .filter((hunk) => (hunk.startLine === hunk.endLine) === isRemoval)
          .map((hunk) => ({ range: linesOf(hunk, document), hoverMessage: hover(hunk, document) }));
      editor.setDecorations(written, marks(false));
      editor.setDecorations(removed, marks(true));
    }
  }

  return Disposable.from(
    written,
    removed,
    changes.onDidChange(draw),
    window.onDidChangeVisibleTextEditors(draw),
  );
}

function markStyle(colorName: string, style: DecorationRenderOptions) {
  const color = new ThemeColor(colorName);
  return window.createTextEditorDecorationType({
    isWholeLine: true,
    borderStyle: "solid",
    borderColor: color,
    overviewRulerColor: color,
    overviewRulerLane: OverviewRulerLane.Left,
    ...style,
  });
}

/** Code blocks only: in escaped Markdown a bare URL would still become a link. */
function hover(hunk: Hunk, document: TextDocument): MarkdownString {
  const byline = `${inert(hunk.agent)}${byCommands(hunk, 600)}, ${timeOf(hunk)}${changedSince(hunk)}. ${hunk.before ? "Before:" : "New lines."}`;
  const text = new MarkdownString().appendCodeblock(byline, "plaintext");
  return hunk.before
    ? text.appendCodeblock(hunk.before.replace(/\r?\n$/, ""), document.languageId)
    : text;
}
