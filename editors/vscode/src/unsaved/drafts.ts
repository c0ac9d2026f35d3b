import { commands, type Disposable, Uri, workspace } from "vscode";
import type { Link } from "../link";
import * as protocol from "../protocol";

/**
 * In a browser, VS Code backs unsaved work up only after a pause, which a busy agent may never
 * leave, and may forget its tab too. The daemon has the text, and puts it back once the file is open.
 */
export function reopenDrafts(link: Link): Disposable {
  async function reopen(file: Uri): Promise<void> {
    if (!workspace.getWorkspaceFolder(file)) return;
    await workspace.fs.stat(file);
    // A saved document takes edits only in the active tab. `showTextDocument` would keep the
    // document open for minutes after that tab is closed.
    await commands.executeCommand("vscode.openWith", file, "default", { preview: false });
  }

  return link.onDidOpen((connection) =>
    // It fails if the file is gone.
    connection.onNotification(protocol.offerDraft, ({ uri }) =>
      reopen(Uri.parse(uri)).catch(() => {}),
    ),
  );
}
