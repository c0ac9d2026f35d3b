import { CodeLens, type Disposable, languages, type TextDocument } from "vscode";
import { inert } from "../inert";
import type { Run } from "../protocol";
import type { Changes } from "./changes";
import { linesOf, type Subject } from "./subject";
import { byCommands, changedSince, sizeOf } from "./wording";

/** Keep, Revert and the agent's name above each hunk. */
export function showLenses(changes: Changes): Disposable {
  async function provideCodeLenses(document: TextDocument): Promise<CodeLens[]> {
    if (!changes.isCurrent(document)) await changes.refresh();
    const file = changes.of(document.uri);
    return changes.hunksIn(document).flatMap((hunk) => {
      const lens = (title: string, name: string, tooltip: string, part?: Run) =>
        new CodeLens(linesOf(hunk, document), {
          title,
          command: `ropewalk.clicked.${name}`,
          tooltip,
          arguments: [{ file, hunk, part } satisfies Subject],
        });
      const parts = hunk.sessions.length > 1 ? hunk.sessions : [];
      return [
        lens("$(check)\u00a0Keep", "keepChange", "Accept this change"),
        lens("$(discard)\u00a0Revert", "revertChange", "Take this change back"),
        lens(
          `${inert(hunk.agent)} ${sizeOf([hunk])}${byCommands(hunk)}${changedSince(hunk)}`,
          "showDiff",
          "Show the diff",
        ),
        ...parts.map((part) =>
          lens(
            `Revert ${inert(part.agent)}'s part`,
            "revertChange",
            "Leave the others' parts",
            part,
          ),
        ),
      ];
    });
  }

  return languages.registerCodeLensProvider(
    { scheme: "file" },
    { onDidChangeCodeLenses: changes.onDidChange, provideCodeLenses },
  );
}
