import { commands, type TextDocument } from "vscode";

/** Resolves once the window has answered, after all that it sent before. */
export async function roundTrip(): Promise<void> {
  await commands.executeCommand("noop");
}

/**
 * Extensions see a copy of the window's documents, and its `isDirty` trails the change that made
 * it so. Messages keep their order, so a round trip to the window brings the copy up to date. It
 * also keeps us waiting while the window is stalled, when an edit could only land late.
 */
export async function catchUp(document: TextDocument): Promise<void> {
  let version: number;
  do {
    version = document.version;
    await roundTrip();
  } while (!document.isDirty && document.version !== version);
}
