import {
  languages,
  RelativePattern,
  type Tab,
  TabInputText,
  TabInputTextDiff,
  type TextDocument,
  type Uri,
  window,
  workspace,
} from "vscode";
import type { BufferState } from "../protocol";
import { survivesDecoding } from "./disk";
import { pythonEncoding } from "./encodings";

export function stateOf(document: TextDocument): Omit<BufferState, "lossy"> {
  return {
    dirty: isDirty(document),
    readOnly: isListedIn("readonlyInclude", document) && !isListedIn("readonlyExclude", document),
    canSave: canSave(document),
    restorable: hasHotExit(),
    encoding: pythonEncoding(document.encoding),
    bom: ["utf8bom", "utf16le", "utf16be"].includes(document.encoding),
  };
}

/**
 * An extension's copy of a document counts as saved after any save, also one that typing or an edit
 * overtook. Its tab knows better.
 */
export function isDirty(document: TextDocument): boolean {
  const uri = document.uri.toString();
  const isItsDirtyTab = (tab: Tab) => tab.isDirty && editedIn(tab.input)?.toString() === uri;
  return document.isDirty || window.tabGroups.all.some(({ tabs }) => tabs.some(isItsDirtyTab));
}

/** A comparison of two files has none, since its state and its save are about both. */
function editedIn(input: unknown): Uri | undefined {
  if (input instanceof TabInputTextDiff && input.original.scheme !== "file") return input.modified;
  return input instanceof TabInputText ? input.uri : undefined;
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
  const shown = tab?.isPreview ? undefined : editedIn(tab?.input);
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
