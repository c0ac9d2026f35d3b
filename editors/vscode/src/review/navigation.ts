import { commands, Disposable, Selection, TextEditorRevealType, Uri, window } from "vscode";
import { sayNothingAwaits } from "../notice";
import type { ChangedFile, Hunk } from "../protocol";
import { Turns } from "../turns";
import type { Changes } from "./changes";
import { showDiff } from "./diff";
import { activeFile, linesOf } from "./subject";

/** A hunk, or a whole file if it is gone or only its name or existence has changed. */
interface Stop {
  file: ChangedFile;
  hunk?: Hunk;
}

/** Next and previous go on into the other changed files, and round again. */
export function offerNavigation(changes: Changes): Disposable {
  async function step(direction: 1 | -1): Promise<void> {
    await changes.refresh();
    const stops = changes.all().flatMap(stopsIn);
    if (direction < 0) stops.reverse();
    const stop = stops.find((each) => distanceTo(each) * direction > 0) ?? stops[0];
    if (!stop) return sayNothingAwaits("in this workspace");
    await (stop.hunk ? goTo(stop.file, stop.hunk) : showDiff(stop));
  }

  // A step starts from where the last one ends, which may still be loading its file.
  const steps = new Turns();
  return Disposable.from(
    commands.registerCommand("ropewalk.nextChange", () => steps.take(() => step(1))),
    commands.registerCommand("ropewalk.previousChange", () => steps.take(() => step(-1))),
  );
}

function stopsIn(file: ChangedFile): Stop[] {
  const isWhole = file.kind === "deleted" || file.hunks.length === 0;
  return isWhole ? [{ file }] : file.hunks.map((hunk) => ({ file, hunk }));
}

/** Above zero if the stop lies after the cursor, and zero if there is no cursor. */
function distanceTo({ file, hunk }: Stop): number {
  const here = activeFile()?.toString();
  if (!here) return 0;
  if (file.uri !== here) return file.uri.localeCompare(here);
  const editor = window.activeTextEditor;
  return hunk && editor
    ? linesOf(hunk, editor.document).start.line - editor.selection.active.line
    : 0;
}

export async function goTo(file: ChangedFile, { startLine }: Hunk): Promise<void> {
  const selection = new Selection(startLine, 0, startLine, 0);
  const editor = window.activeTextEditor;
  // Opening the document again would leave a diff editor for a plain one.
  if (editor?.document.uri.toString() === file.uri) {
    editor.selection = selection;
    editor.revealRange(selection, TextEditorRevealType.InCenterIfOutsideViewport);
    await commands.executeCommand("workbench.action.focusActiveEditorGroup");
  } else {
    await commands.executeCommand("vscode.open", Uri.parse(file.uri), { selection });
  }
}
