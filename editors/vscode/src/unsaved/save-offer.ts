import { posix } from "node:path";
import {
  commands,
  Disposable,
  StatusBarAlignment,
  type TextDocument,
  window,
  workspace,
} from "vscode";
import { inert } from "../inert";
import type { Link } from "../link";
import * as protocol from "../protocol";
import { counted } from "../review/wording";

/** A status bar item and a key that save the files in which an agent's edit is not on disk yet. */
export function offerSaves(link: Link): Disposable {
  const waiting = new Set<TextDocument>();
  const item = window.createStatusBarItem("save", StatusBarAlignment.Right, 2);
  item.name = "Ropewalk: Save for Agents";
  item.command = "ropewalk.saveForAgents";
  item.tooltip = "An agent's edit is in unsaved text, so its tests run on old code. Save: Alt+F7";

  function update(): void {
    const [first] = waiting;
    void commands.executeCommand("setContext", "ropewalk.offersSave", Boolean(first));
    if (first) {
      const name = inert(posix.basename(first.uri.path), 30);
      item.text = `$(save) Save ${waiting.size > 1 ? counted(waiting.size, "file") : name} for the agent`;
      item.show();
    } else {
      item.hide();
    }
  }

  function withdrawIfSaved(document: TextDocument): void {
    if ((!document.isDirty || document.isClosed) && waiting.delete(document)) update();
  }

  return Disposable.from(
    item,
    link.onDidOpen((connection) =>
      connection.onNotification(protocol.offerSave, ({ uri }) => {
        const document = connection.mirror.find(uri)?.document;
        if (!document?.isDirty || waiting.has(document)) return;
        waiting.add(document);
        update();
      }),
    ),
    workspace.onDidChangeTextDocument(({ document }) => withdrawIfSaved(document)),
    workspace.onDidSaveTextDocument(withdrawIfSaved),
    workspace.onDidCloseTextDocument(withdrawIfSaved),
    commands.registerCommand("ropewalk.saveForAgents", () =>
      Promise.all([...waiting].map((document) => document.save())),
    ),
  );
}
