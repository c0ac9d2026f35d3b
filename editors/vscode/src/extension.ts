import { commands, type ExtensionContext, window, workspace } from "vscode";
import { pathSetting } from "./executable";
import { Link } from "./link";
import { offerMcpServer } from "./mcp";
import { Changes } from "./review/changes";
import { offerDiffs } from "./review/diff";
import { showLenses } from "./review/lenses";
import { showMarks } from "./review/marks";
import { offerNavigation } from "./review/navigation";
import { Reverts } from "./review/reverts";
import { showTrees } from "./review/trees";
import { offerVerdicts } from "./review/verdicts";
import { showStatus } from "./status";
import { mergeBeforeSaves } from "./unsaved/before-save";
import { showDiskChanges } from "./unsaved/disk-changes";
import { reopenDrafts } from "./unsaved/drafts";
import { offerSaves } from "./unsaved/save-offer";

let running: Link | undefined;

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("Ropewalk", { log: true });
  const link = new Link(log);
  const changes = new Changes(link);
  const reverts = new Reverts(link);
  context.subscriptions.push(
    log,
    changes,
    reverts,
    showStatus(link, changes),
    showMarks(changes),
    showLenses(changes),
    showTrees(changes),
    offerNavigation(changes),
    offerDiffs(link, changes),
    offerVerdicts(link, changes, reverts),
    offerSaves(link),
    showDiskChanges(link),
    mergeBeforeSaves(link),
    reopenDrafts(link),
    offerMcpServer(),
    commands.registerCommand("ropewalk.reconnect", () => link.reconnect()),
    workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration(pathSetting) && link.reconnect(),
    ),
  );
  running = link;
  void link.run();
}

export async function deactivate(): Promise<void> {
  await running?.close();
}
