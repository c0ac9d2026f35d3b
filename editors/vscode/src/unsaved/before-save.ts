import { stat, utimes } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Disposable, type TextDocument, workspace } from "vscode";
import { stampOf } from "../buffers/disk";
import type { Link } from "../link";
import * as protocol from "../protocol";

/** VS Code waits 1.5 seconds for a listener, and ignores one that keeps taking longer. */
const patienceMs = 1200;
/** By then a save has been written, or has failed. */
const saveMs = 5000;

/** Has the daemon merge what is new on disk before the person's save overwrites it. */
export function mergeBeforeSaves(link: Link): Disposable {
  async function prepare(document: TextDocument): Promise<void> {
    const uri = document.uri.toString();
    const { connection } = link;
    const buffer = connection?.mirror.find(uri);
    if (!connection || !buffer) return;
    const stamp = await stampOf(document);
    buffer.isSaving = true;
    const answer = await connection.sendRequest(protocol.willSave, { uri }).finally(() => {
      buffer.isSaving = false;
    });
    if (answer.holdsDisk && stamp !== buffer.stampWhenSaved && stamp === (await stampOf(document)))
      await backdate(document);
  }

  return workspace.onWillSaveTextDocument((event) =>
    event.waitUntil(Promise.race([prepare(event.document).catch(() => {}), sleep(patienceMs)])),
  );
}

/**
 * VS Code refuses to save over a file that is newer than the one that it loaded, and cannot be told
 * that the buffer has the newer text by now. So the file looks old until the save replaces it.
 */
async function backdate(document: TextDocument): Promise<void> {
  const path = document.uri.fsPath;
  const { atime, mtime } = await stat(path);
  await utimes(path, atime, 1);
  const backdated = await stampOf(document);
  setTimeout(async () => {
    if ((await stampOf(document)) === backdated) await utimes(path, atime, mtime).catch(() => {});
  }, saveMs);
}
