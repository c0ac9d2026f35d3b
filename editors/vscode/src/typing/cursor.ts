/** What an edit does to the cursor of the active editor. */

import { SnippetString, SnippetTextEdit, type TextDocument, type TextEdit, window } from "vscode";

/** Whether the cursor's line or column would differ afterwards. */
export function movesCursor(document: TextDocument, edits: TextEdit[]): boolean {
  const editor = window.activeTextEditor;
  if (editor?.document !== document) return false;
  return editor.selections.some(({ end: cursor }) =>
    edits.some(
      ({ range, newText }) =>
        range.start.isBeforeOrEqual(cursor) &&
        (range.end.line >= cursor.line || !range.isSingleLine || newText.includes("\n")),
    ),
  );
}

/**
 * VS Code puts a cursor after text that is inserted at it, which is wrong for lines that are added
 * below its own. Only a snippet can place the cursor before the next key arrives.
 */
export function sparingCursor(
  document: TextDocument,
  edits: TextEdit[],
): (TextEdit | SnippetTextEdit)[] {
  const editor = window.activeTextEditor;
  if (editor?.document !== document || editor.selections.length > 1) return edits;
  const dragging = edits.find(
    ({ range, newText }) =>
      range.isEmpty &&
      range.isEqual(editor.selection) &&
      document.lineAt(range.end).range.end.isEqual(range.end) &&
      /^\r?\n/.test(newText) &&
      (range.end.character > 0 || !newText.endsWith("\n")),
  );
  if (!dragging) return edits;
  // All become snippets, since VS Code would indent the plain edits beside one.
  return edits.map((edit) => {
    const snippet = new SnippetString();
    if (edit === dragging) snippet.appendTabstop(0);
    snippet.appendText(edit.newText);
    return Object.assign(new SnippetTextEdit(edit.range, snippet), { keepWhitespace: true });
  });
}
