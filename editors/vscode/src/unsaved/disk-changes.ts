import { commands, Disposable, Uri } from "vscode";
import { inert } from "../inert";
import type { Link } from "../link";
import { sayInPassing } from "../notice";
import * as protocol from "../protocol";
import { showUntilResolved } from "../warning";

/** Tells the person when a file has changed on disk under their unsaved work. */
export function showDiskChanges(link: Link): Disposable {
  const warnings = new Map<string, Disposable>();

  function changed({ uri, outcome, text }: protocol.DiskChange): void {
    warnings.get(uri)?.dispose();
    warnings.delete(uri);
    if (outcome === "merged") {
      // An undo makes a document count as saved, though VS Code has not loaded the newer file.
      const buffer = link.connection?.mirror.find(uri);
      if (buffer) buffer.stampWhenSaved = undefined;
      sayInPassing(inert(text, 200));
    }
    if (outcome === "gone") warnings.set(uri, showUntilResolved(inert(text, 600), {}));
    if (outcome === "conflict") {
      // A parenthesis would end the link.
      const argument = encodeURIComponent(JSON.stringify([uri])).replaceAll(")", "%29");
      const actions = { "Compare with Disk": `ropewalk.compareWithDisk?${argument}` };
      warnings.set(uri, showUntilResolved(inert(text, 600), actions));
    }
  }

  function takeAllDown(): void {
    for (const warning of warnings.values()) warning.dispose();
    warnings.clear();
  }

  return Disposable.from(
    new Disposable(takeAllDown),
    link.onDidOpen((connection) => {
      takeAllDown(); // the new daemon tells of those that remain
      connection.onNotification(protocol.diskChanged, changed);
    }),
    commands.registerCommand("ropewalk.compareWithDisk", (uri: string) =>
      commands.executeCommand("workbench.files.action.compareWithSaved", Uri.parse(uri)),
    ),
  );
}
