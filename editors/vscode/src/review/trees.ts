import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  commands,
  Disposable,
  EventEmitter,
  ThemeIcon,
  type TreeItem,
  TreeItemCollapsibleState,
  type TreeView,
  Uri,
  window,
  workspace,
} from "vscode";
import { roundTrip } from "../buffers/catch-up";
import { inert } from "../inert";
import type { ChangedFile, Hunk, SkippedFile } from "../protocol";
import type { Changes } from "./changes";
import { showDiff } from "./diff";
import { goTo } from "./navigation";
import { type Subject, sayRowHasGone, wholeRun } from "./subject";
import { byCommands, changedSince, counted, sizeOf, timeOf } from "./wording";

type Row = Subject & { skipped?: SkippedFile };
type ListedRun = NonNullable<Subject["run"]>;

/** It takes the selected row. VS Code forgets a command's arguments at a redraw, and then fails. */
const openRow = { title: "Open", command: "ropewalk.clicked.open" };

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

function getTreeItem({ file, hunk, run, skipped }: Row): TreeItem {
  if (run) return runItem(run);
  if (skipped) return skippedItem(skipped);
  return file ? (hunk ? hunkItem(file, hunk) : fileItem(file)) : {};
}

export function describeRun(run: ListedRun): { label: string; description: string } {
  return {
    label: inert(run.agent),
    description: `${counted(run.files.length, "file")} · ${inert(run.id)}`,
  };
}

function runItem(run: ListedRun): TreeItem {
  return { ...describeRun(run), id: run.id, contextValue: "run", iconPath: new ThemeIcon("hubot") };
}

function skippedItem({ uri, reason }: SkippedFile): TreeItem {
  return {
    id: `skipped ${uri}`,
    label: inert(posix.basename(Uri.parse(uri).path), 255),
    description: `left out: ${inert(reason, 255)}`,
    tooltip: inert(reason, 600),
    iconPath: new ThemeIcon("warning"),
  };
}

function fileItem(file: ChangedFile): TreeItem {
  const uri = Uri.parse(file.uri);
  const path = workspace.asRelativePath(uri);
  const kind = file.movedFrom
    ? `moved from ${workspace.asRelativePath(Uri.parse(file.movedFrom))}`
    : file.kind;
  const details = [posix.dirname(path), kind, sizeOf(file.hunks)].filter(
    (part) => !["", ".", "changed"].includes(part),
  );
  const hasParts = file.hunks.length > 0 && (file.kind === "changed" || file.kind === "moved");
  return {
    id: file.uri,
    contextValue: "file",
    resourceUri: uri,
    iconPath: ThemeIcon.File,
    label: inert(posix.basename(path), 255),
    description: inert(details.join(" · "), 255) + (hasParts ? "" : byCommands(file)),
    tooltip: inert(
      `${path}: ${kind} by ${file.sessions.map(({ agent }) => agent).join(", ")}`,
      600,
    ),
    collapsibleState: hasParts ? TreeItemCollapsibleState.Expanded : TreeItemCollapsibleState.None,
    command: openRow,
  };
}

function hunkItem(file: ChangedFile, hunk: Hunk): TreeItem {
  return {
    id: `${file.uri} ${hunk.id}`,
    contextValue: "hunk",
    label: `Line ${hunk.startLine + 1}`,
    description: `${sizeOf([hunk])} · ${inert(hunk.agent)}${byCommands(hunk)}${changedSince(hunk)}`,
    tooltip: timeOf(hunk),
    command: openRow,
  };
}
