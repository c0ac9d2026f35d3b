import { posix } from "node:path";
import { commands, type Tab, TabInputText, TabInputTextDiff, Uri, window } from "vscode";
import { sideOf, titleOf } from "../review/diff";
import type { Places } from "../typing/places";
import { catchUp } from "./catch-up";
import type { Mirror } from "./mirror";
import { isDirty } from "./state";

/** Shows a moved file in the tabs of its old path, or closes those of a deleted one. */
export async function follow(
  mirror: Mirror,
  places: Places,
  uri: string,
  newUri: string | null,
): Promise<void> {
  const document = mirror.find(uri)?.document;
  if (!document) return;
  await catchUp(document);
  const destination = newUri ? Uri.parse(newUri) : undefined;
  if (destination) places.move(document.uri, destination);
  const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
  for (const tab of tabs.filter((each) => shows(each, document.uri))) {
    if (isDirty(document)) return;
    if (destination) await openBehind(tab, document.uri, destination);
    if (!isDirty(document)) await window.tabGroups.close(tab);
  }
}

function shows({ input }: Tab, file: Uri): boolean {
  const shown =
    input instanceof TabInputTextDiff
      ? [input.original, input.modified]
      : input instanceof TabInputText
        ? [input.uri]
        : [];
  return shown.some((uri) => uri.toString() === file.toString());
}

/**
 * The new tab comes forward by the closing of the old, which moves the keyboard's focus only if
 * the old one had it. Opening it in front would either drop the focus or take it from a terminal.
 */
async function openBehind(tab: Tab, from: Uri, to: Uri): Promise<void> {
  const { isPreview, isPinned, group } = tab;
  // Or else its successor would take its place at once, and drop the focus.
  if (isPreview) await openLike(tab, from, from, { pinned: true });
  const index = group.tabs.indexOf(tab) + 1;
  await openLike(tab, from, to, { index, sticky: isPinned, pinned: !isPreview });
}

/** These commands are what `vscode.open` and `vscode.diff` call, which pass on no index or pin. */
async function openLike(
  { input, group, label }: Tab,
  from: Uri,
  to: Uri,
  options: object,
): Promise<void> {
  const placement = [group.viewColumn - 1, { ...options, inactive: true, preserveFocus: true }];
  if (!(input instanceof TabInputTextDiff)) {
    await commands.executeCommand("_workbench.open", to, placement);
    return;
  }
  const moved = (side: Uri) => (side.toString() === from.toString() ? to : side);
  const isReview = input.original.toString() === sideOf(from, "original").toString();
  await commands.executeCommand(
    "_workbench.diff",
    isReview ? sideOf(to, "original") : moved(input.original),
    moved(input.modified),
    isReview
      ? titleOf(to, from)
      : label.replace(posix.basename(from.path), () => posix.basename(to.path)),
    placement,
  );
}
