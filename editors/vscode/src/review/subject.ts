/** What a review command acts on: the tree item or lens that was clicked, or else the cursor. */

import {
  commands,
  Disposable,
  Range,
  TabInputTextDiff,
  type TextDocument,
  Uri,
  window,
} from "vscode";
import { sayInPassing } from "../notice";
import type { ChangedFile, Hunk, Run } from "../protocol";
import type { Changes } from "./changes";

export interface Subject {
  file?: ChangedFile;
  hunk?: Hunk;
  /** The one agent's run whose part of the hunk is meant. */
  part?: Run;
  run?: ListedRun;
}

export type ListedRun = Run & { files: ChangedFile[] };

/**
 * Registers `ropewalk.NAME`, for the palette and an editor's title bar, and `ropewalk.clicked.NAME`,
 * for rows and lenses. VS Code passes no argument for a row that has just been redrawn, so one
 * command could not tell that click from the palette, and would act on the active editor.
 */
export function registerWithSubject(
  changes: Changes,
  name: string,
  act: (subject: Subject) => Promise<void>,
): Disposable {
  return Disposable.from(
    commands.registerCommand(`ropewalk.${name}`, async (uri: unknown) =>
      act(await subjectInEditor(changes, uri instanceof Uri ? uri : undefined)),
    ),
    commands.registerCommand(`ropewalk.clicked.${name}`, (subject: Subject | undefined) =>
      subject ? act(subject) : sayRowHasGone(),
    ),
  );
}

export function sayRowHasGone(): undefined {
  return sayInPassing("That row changed as you clicked it, so nothing was done.");
}

export function wholeRun(changes: Changes, run: Run): ListedRun {
  const files = changes.all().filter((file) => file.sessions.some(({ id }) => id === run.id));
  return { ...run, files };
}

/** The file that the active tab shows, by itself or in a diff. */
export function activeFile(): Uri | undefined {
  const input = window.tabGroups.activeTabGroup.activeTab?.input;
  const uri =
    input instanceof TabInputTextDiff ? input.modified : window.activeTextEditor?.document.uri;
  return uri && fileOf(uri);
}

/** The sides of a diff differ from their file only in scheme and query. */
export function fileOf(side: Uri): Uri {
  return side.with({ scheme: "file", query: "" });
}

async function subjectInEditor(changes: Changes, titled: Uri | undefined): Promise<Subject> {
  // Before the wait, during which another tab may come forward.
  const editor = window.activeTextEditor;
  const uri = titled ? fileOf(titled) : activeFile();
  await changes.refresh();
  const file = uri && changes.of(uri);
  if (!file || editor?.document.uri.toString() !== file.uri) return { file };
  return {
    file,
    hunk: changes
      .hunksIn(editor.document)
      .find((hunk) => linesOf(hunk, editor.document).contains(editor.selection.active)),
  };
}

/** The lines that stand for a hunk. For a deletion it is the one that follows, or the last. */
export function linesOf({ startLine, endLine }: Hunk, document: TextDocument): Range {
  const lineAt = (line: number) => document.lineAt(Math.min(line, document.lineCount - 1)).range;
  return new Range(lineAt(startLine).start, lineAt(Math.max(startLine, endLine - 1)).end);
}
