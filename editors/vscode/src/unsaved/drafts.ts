import { type Disposable, Uri, window, workspace } from "vscode";
import type { Link } from "../link";
import * as protocol from "../protocol";

/**
 * In a browser, VS Code backs unsaved work up only after a pause, which a busy agent may never
 * leave, and may forget its tab too. The daemon has the text, and puts it back once the file is open.
 */
export function reopenDrafts(link: Link): Disposable {
  async function reopen(file: Uri): Promise<void> {
    // A saved document takes edits only in the active tab.
    if (workspace.getWorkspaceFolder(file)) await window.showTextDocument(file, { preview: false });
  }

  return link.onDidOpen((connection) =>
    // It fails if the file is gone.
    connection.onNotification(protocol.offerDraft, ({ uri }) =>
      reopen(Uri.parse(uri)).catch(() => {}),
    ),
  );
}
