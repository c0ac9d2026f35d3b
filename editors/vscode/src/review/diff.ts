import { posix } from "node:path";
import { commands, Disposable, EventEmitter, Range, Uri, workspace } from "vscode";
import { inert } from "../inert";
import type { Link } from "../link";
import { sayNothingAwaits } from "../notice";
import * as protocol from "../protocol";
import type { Changes } from "./changes";
import { fileOf, registerWithSubject, type Subject } from "./subject";

const scheme = "ropewalk";

/** The diff editor: the file without the agents' changes, beside the live document. */
export function offerDiffs(link: Link, changes: Changes): Disposable {
  const outdated = new EventEmitter<Uri>();

  async function provideTextDocumentContent(side: Uri): Promise<string> {
    if (side.query === "deleted") return "";
    const uri = fileOf(side).toString();
    const answer = await link.connection?.sendRequest(protocol.original, { uri });
    // With nothing left to review, the two sides are the same.
    return (
      answer?.text ??
      workspace.textDocuments.find((each) => each.uri.toString() === uri)?.getText() ??
      ""
    );
  }

  return Disposable.from(
    outdated,
    workspace.registerTextDocumentContentProvider(scheme, {
      onDidChange: outdated.event,
      provideTextDocumentContent,
    }),
    changes.onDidChange(() => {
      for (const { uri } of workspace.textDocuments) if (uri.scheme === scheme) outdated.fire(uri);
    }),
    registerWithSubject(changes, "showDiff", showDiff),
  );
}

export async function showDiff({ file, hunk }: Subject): Promise<void> {
  if (!file) return sayNothingAwaits("in this file");
  const uri = Uri.parse(file.uri);
  await commands.executeCommand(
    "vscode.diff",
    sideOf(uri, "original"),
    file.kind === "deleted" ? sideOf(uri, "deleted") : uri,
    titleOf(uri, file.movedFrom ? Uri.parse(file.movedFrom) : undefined),
    { selection: hunk && new Range(hunk.startLine, 0, hunk.startLine, 0) },
  );
}

export function sideOf(file: Uri, side: "original" | "deleted"): Uri {
  return file.with({ scheme, query: side });
}

/** A move names both paths, from the folder that they share. */
export function titleOf({ path }: Uri, movedFrom: Uri | undefined): string {
  let shared = posix.dirname(path);
  while (movedFrom && posix.relative(shared, movedFrom.path).startsWith("../"))
    shared = posix.dirname(shared);
  const paths = movedFrom ? [movedFrom.path, path] : [path];
  const names = paths.map((each) => inert(posix.relative(shared, each), 255));
  return `${names.join(" → ")} (agents' changes)`;
}
