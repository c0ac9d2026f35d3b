import {
  languages,
  RelativePattern,
  TabInputText,
  TabInputTextDiff,
  type TextDocument,
  window,
  workspace,
} from "vscode";
import type { BufferState } from "../protocol";
import { survivesDecoding } from "./disk";
import { pythonEncoding } from "./encodings";

export function stateOf(document: TextDocument): Omit<BufferState, "lossy"> {
  return {
    dirty: document.isDirty,
    readOnly: isListedIn("readonlyInclude", document) && !isListedIn("readonlyExclude", document),
    canSave: canSave(document),
    restorable: hasHotExit(),
    encoding: pythonEncoding(document.encoding),
  };
}

export function hasHotExit(): boolean {
  return workspace.getConfiguration("files").get("hotExit") !== "off";
}

/**
 * Only the active tab can be saved without formatters, code actions and other extensions' hooks,
 * and no setting tells whether such a hook exists. A preview tab would become permanent by the edit.
 */
export function canSave(document: TextDocument): boolean {
  const tab = window.tabGroups.activeTabGroup.activeTab;
  const input = tab?.isPreview ? undefined : tab?.input;
  // Saving a comparison of two files would save both.
  const shown =
    input instanceof TabInputTextDiff && input.original.scheme !== "file"
      ? input.modified
      : input instanceof TabInputText
        ? input.uri
        : undefined;
  return (
    shown?.toString() === document.uri.toString() && window.activeTextEditor?.document === document
  );
}

export async function isLossy(document: TextDocument): Promise<boolean> {
  return document.getText().includes("\ufffd") && !(await survivesDecoding(document));
}

function isListedIn(setting: string, document: TextDocument): boolean {
  const globs = workspace
    .getConfiguration("files", document)
    .get<Record<string, boolean>>(setting, {});
  const folder = workspace.getWorkspaceFolder(document.uri);
  return Object.keys(globs)
    .filter((glob) => globs[glob])
    .flatMap((glob) => (folder ? [glob, new RelativePattern(folder, glob)] : [glob]))
    .some((pattern) => languages.match({ pattern }, document) > 0);
}
