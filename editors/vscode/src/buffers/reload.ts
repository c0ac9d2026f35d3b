import { lutimes } from "node:fs/promises";
import { type TextDocument, workspace } from "vscode";
import { isBehindDisk } from "./disk";
import type { Mirror } from "./mirror";
import { isDirty } from "./state";

const patienceMs = 500;
const attempts = 4;

/**
 * Waits for VS Code to load the disk's text, which it does when a watcher sees the file change.
 * The revert command is no alternative: it would discard a key that is pressed meanwhile.
 */
export async function reload(mirror: Mirror, uri: string): Promise<void> {
  const document = mirror.find(uri)?.document;
  for (let attempt = 0; document && attempt < attempts; attempt++) {
    const { version } = document;
    if (isDirty(document) || !(await isBehindDisk(document))) break;
    // Watchers miss a change behind a symlink, or before they start. A touch makes up for it.
    if (attempt > 0) await lutimes(document.uri.fsPath, new Date(), new Date()).catch(() => {});
    if (document.version === version) await nextChange(document);
  }
  await mirror.report(uri);
}

function nextChange(document: TextDocument): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(finish, patienceMs);
    const listener = workspace.onDidChangeTextDocument(
      (event) => event.document === document && finish(),
    );
    function finish(): void {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    }
  });
}
