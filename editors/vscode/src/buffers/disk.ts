/** A document's file, as VS Code would read it. */

import { readFile, stat } from "node:fs/promises";
import { type TextDocument, workspace } from "vscode";

/** Differs once the file was written or replaced. */
export function stampOf(document: TextDocument): Promise<string> {
  return stat(document.uri.fsPath, { bigint: true }).then(
    ({ ino, size, mtimeNs }) => `${ino} ${size} ${mtimeNs}`,
    () => "missing",
  );
}

/** Whether loading the file and saving it again would keep every byte, line endings aside. */
export async function survivesDecoding(document: TextDocument): Promise<boolean> {
  const file = await load(document);
  return (
    !file || file.bytes.equals(await workspace.encode(file.text, { encoding: document.encoding }))
  );
}

/** Whether a reload would change the text. VS Code gives all lines of a file one ending. */
export async function isBehindDisk(document: TextDocument): Promise<boolean> {
  const file = await load(document);
  if (!file) return false;
  const shown = document.getText();
  const endings = /\r\n|\r|\n/g;
  const isMixed = file.text.includes("\r") && /\r(?!\n)|(?<!\r)\n/.test(file.text);
  return isMixed
    ? shown.replace(endings, "\n") !== file.text.replace(endings, "\n")
    : shown !== file.text;
}

export async function isOnDisk(document: TextDocument, text: string): Promise<boolean> {
  return (await load(document))?.text === text;
}

/** Nothing if the file is gone, unreadable or binary. */
async function load({
  uri,
  encoding,
}: TextDocument): Promise<{ bytes: Buffer; text: string } | undefined> {
  try {
    const bytes = await readFile(uri.fsPath);
    return { bytes, text: await workspace.decode(bytes, { encoding }) };
  } catch {
    return undefined;
  }
}
