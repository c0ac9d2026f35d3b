/** How a file, a hunk and a run look in the side bar. */

import { posix } from "node:path";
import { ThemeIcon, type TreeItem, TreeItemCollapsibleState, Uri, workspace } from "vscode";
import { inert } from "../inert";
import type { ChangedFile, Hunk, SkippedFile } from "../protocol";
import type { ListedRun, Subject } from "./subject";
import { byCommands, changedSince, counted, sizeOf, timeOf } from "./wording";

export type Row = Subject & { skipped?: SkippedFile };

/** It takes the selected row. VS Code forgets a command's arguments at a redraw, and then fails. */
export const openRow = { title: "Open", command: "ropewalk.clicked.open" };

export function getTreeItem({ file, hunk, run, skipped }: Row): TreeItem {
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
