import { type Disposable, Uri, workspace } from "vscode";
import type { Link } from "../link";
import * as protocol from "../protocol";

/**
 * In a browser, VS Code backs unsaved work up only after a pause, which a busy agent may never
 * leave, and may forget its tab too. The daemon has the text, and puts it back once the file is open.
 */
export function reopenDrafts(link: Link): Disposable {
  async function reopen(file: Uri): Promise<void> {
    // It gets a tab when it has unsaved work again.
    if (workspace.getWorkspaceFolder(file)) await workspace.openTextDocument(file);
  }

  return link.onDidOpen((connection) =>
    // It fails if the file is gone.
    connection.onNotification(protocol.offerDraft, ({ uri }) =>
      reopen(Uri.parse(uri)).catch(() => {}),
    ),
  );
}
