import {
  EndOfLine,
  Range,
  TextEdit as Replacement,
  type TextDocument,
  WorkspaceEdit,
  workspace,
} from "vscode";
import {
  type ApplyWorkspaceEditResult,
  TextDocumentEdit,
  TextEdit,
} from "vscode-languageclient/node";
import type { GuardedEdit } from "../protocol";
import { movesCursor, sparingCursor } from "../typing/cursor";
import type { Suggestions } from "../typing/suggestions";
import { catchUp } from "./catch-up";
import { isBehindDisk, stampOf } from "./disk";
import { type Mirror, versionOf } from "./mirror";
import { reload } from "./reload";
import { stateOf } from "./state";

/**
 * Applies an agent's edit to exactly the text that it was made for, or not at all. A key may be
 * pressed after our checks: VS Code notices that itself, but only because the edits are annotated.
 */
export async function applyGuarded(
  mirror: Mirror,
  suggestions: Suggestions,
  request: GuardedEdit,
): Promise<ApplyWorkspaceEditResult> {
  const [change] = request.edit.documentChanges ?? [];
  if (!TextDocumentEdit.is(change) || !request.ropewalk) return refusal("malformed");
  const { uri, version } = change.textDocument;
  const buffer = mirror.find(uri);
  if (!buffer) return refusal("closed");
  const { document } = buffer;

  const edits = change.edits.filter(TextEdit.is);
  const replacements = edits.map(
    ({ range: { start, end }, newText }) =>
      new Replacement(new Range(start.line, start.character, end.line, end.character), newText),
  );
  // A merge cannot wait once the person saves: the save would overwrite what it brings.
  const mayWait = !buffer.isSaving;
  const listIsOnItsWay = () =>
    mayWait && suggestions.isOnItsWay(document, movesCursor(document, replacements));

  if (listIsOnItsWay()) return refusal("completing");
  const [stamp, list] = await Promise.all([
    stampOf(document),
    mayWait ? suggestions.stateIn(document) : "closed",
  ]);
  await catchUp(document);
  if (Date.now() > request.ropewalk.expiresAt) return refusal("expired");
  if (mirror.find(uri) !== buffer || versionOf(buffer) !== version) return refusal("stale");
  const { dirty, readOnly, canSave } = stateOf(document);
  if (readOnly) return refusal("readOnly");
  // The person has left the tab since the last report. The next attempt will go to the disk.
  if (!dirty && !canSave) return refusal("inactive");
  const misfit = findMisfit(document, replacements, request.ropewalk.oldTexts);
  if (misfit) return refusal(misfit);
  if (list === "inUse" || listIsOnItsWay()) return refusal("completing");

  if (!dirty) buffer.stampBeforeEdit = stamp;
  const underWay = { edits, sawDirty: dirty };
  buffer.underWay = underWay;
  const [annotation] = Object.values(request.edit.changeAnnotations ?? {});
  const metadata = annotation && { label: annotation.label, needsConfirmation: false };
  const edit = new WorkspaceEdit();
  edit.set(
    document.uri,
    sparingCursor(document, replacements).map(
      (each) => [each, metadata] as [typeof each, typeof metadata],
    ),
  );
  const applied = await workspace.applyEdit(edit);
  if (applied) await catchUp(document);
  buffer.underWay = undefined;
  if (!applied) return refusal("stale");
  if (list === "abandoned") await suggestions.reopen();
  // Only this betrays a tab that was made read-only for the session: it takes the edit, but never
  // becomes dirty. The disk's text takes the edit out again.
  if (!underWay.sawDirty) {
    await reload(mirror, uri);
    if (!(await isBehindDisk(document))) return refusal("readOnly");
  }
  return { applied };
}

function findMisfit(
  document: TextDocument,
  edits: Replacement[],
  oldTexts: string[],
): string | undefined {
  // VS Code would convert other line endings, and move a position that lies inside a CRLF.
  const foreignEnding = document.eol === EndOfLine.CRLF ? /\r(?!\n)|(?<!\r)\n/ : /\r/;
  for (const [index, { range, newText }] of edits.entries()) {
    if (foreignEnding.test(newText) || !document.validateRange(range).isEqual(range))
      return "unrepresentable";
    if (document.getText(range) !== oldTexts[index]) return "stale";
  }
  return undefined;
}

function refusal(failureReason: string): ApplyWorkspaceEditResult {
  return { applied: false, failureReason };
}
