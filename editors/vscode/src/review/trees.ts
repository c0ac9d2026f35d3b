import { setTimeout as sleep } from "node:timers/promises";
import { commands, Disposable, EventEmitter, type TreeView, window } from "vscode";
import { roundTrip } from "../buffers/catch-up";
import type { Changes } from "./changes";
import { showDiff } from "./diff";
import { goTo } from "./navigation";
import { getTreeItem, openRow, type Row } from "./rows";
import { sayRowHasGone, wholeRun } from "./subject";
import { counted } from "./wording";

/** VS Code holds a tree's changes back until they pause for 200 ms, which a busy agent never does. */
const betweenRedrawsMs = 300;

/** The side bar: changed files with their hunks, and the agents' runs that made them. */
export function showTrees(changes: Changes): Disposable {
  const files = tree("ropewalk.files", changes, () => [
    ...changes.all().map((file) => ({ file })),
    ...changes.skipped().map((skipped) => ({ skipped })),
  ]);
  const runs = tree("ropewalk.runs", changes, () =>
    changes.runs().map((run) => ({ run: wholeRun(changes, run) })),
  );
  return Disposable.from(
    files.parts,
    runs.parts,
    changes.onDidChange(() => {
      const value = changes.all().length;
      files.view.badge = { value, tooltip: `${counted(value, "file")} to review` };
    }),
    commands.registerCommand(openRow.command, async () => {
      const { file, hunk } = (await selectedRow(files.view)) ?? {};
      if (!file) return sayRowHasGone();
      return hunk ? goTo(file, hunk) : showDiff({ file });
    }),
  );
}

/** From a redraw until the window has fetched the rows again, VS Code knows no selection. */
async function selectedRow(view: TreeView<Row>): Promise<Row | undefined> {
  for (let turn = 0; turn < 40 && view.selection.length === 0; turn++)
    await Promise.all([roundTrip(), sleep(25)]);
  return view.selection[0];
}

/** A redraw swallows a click that is under way, so only the rows that differ are redrawn. */
function tree(id: string, changes: Changes, list: () => Row[]) {
  let rows: Row[] = [];
  const outdated = new EventEmitter<Row | undefined>();
  const getChildren = (parent?: Row) =>
    parent ? parent.file?.hunks.map((hunk) => ({ ...parent, hunk })) : rows;
  const treeDataProvider = { onDidChangeTreeData: outdated.event, getChildren, getTreeItem };
  const view = window.createTreeView(id, { treeDataProvider });
  const keys = (some: Row[]) =>
    JSON.stringify(some.map(({ file, run, skipped }) => [file?.uri, run?.id, skipped?.uri]));
  // Most typing changes only a version.
  const content = (row?: Row) =>
    JSON.stringify(row, (key, value) => (key === "version" ? 0 : value));
  let timer: NodeJS.Timeout | undefined;
  let redrawnAt = 0;
  const listener = changes.onDidChange(() => {
    timer ??= setTimeout(redraw, Math.max(redrawnAt + betweenRedrawsMs - Date.now(), 0));
  });
  function redraw(): void {
    timer = undefined;
    redrawnAt = Date.now();
    const next = list();
    if (keys(next) === keys(rows)) {
      for (const [index, row] of rows.entries())
        if (content(row) !== content(next[index])) outdated.fire(Object.assign(row, next[index]));
    } else {
      rows = next;
      outdated.fire(undefined);
    }
  }
  const stop = new Disposable(() => clearTimeout(timer));
  return { view, parts: Disposable.from(view, outdated, listener, stop) };
}
