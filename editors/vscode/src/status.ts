import { commands, Disposable, env, StatusBarAlignment, ThemeColor, window } from "vscode";
import { executable, pathSetting } from "./executable";
import { inert } from "./inert";
import type { Link } from "./link";
import type { Changes } from "./review/changes";
import { counted } from "./review/wording";
import { showUntilResolved } from "./warning";

const actions = { "Open Setting": "ropewalk.openSetting", Retry: "ropewalk.reconnect" };

/** The status bar item, and a notification that says why we cannot connect while that lasts. */
export function showStatus(link: Link, changes: Changes): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Right);
  item.name = "Ropewalk";
  let announced: string | undefined;
  let warning: Disposable | undefined;

  function update(): void {
    const trouble = link.failure && explain(link.failure);
    const files = changes.all().length;
    item.backgroundColor = trouble ? new ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = link.connection ? "ropewalk.files.focus" : "ropewalk.reconnect";
    if (link.connection) {
      item.text = files
        ? `$(diff) Ropewalk: ${counted(files, "file")} to review`
        : "$(check) Ropewalk";
      item.tooltip = "Agents see and edit your open buffers.";
    } else {
      item.text = trouble
        ? "$(warning) Ropewalk: not connected"
        : "$(sync~spin) Ropewalk: connecting";
      item.tooltip = trouble;
    }
    if (trouble === announced) return;
    warning?.dispose();
    warning = trouble ? showUntilResolved(trouble, actions) : undefined;
    announced = trouble;
  }

  update();
  item.show();
  return Disposable.from(
    item,
    new Disposable(() => warning?.dispose()),
    link.onDidChange(update),
    changes.onDidChange(update),
    commands.registerCommand("ropewalk.openSetting", openSetting),
  );
}

function explain(failure: NodeJS.ErrnoException): string {
  const cause =
    failure.code === "ENOENT"
      ? `Cannot find the program "${executable().command}". Install Ropewalk so that it is on ` +
        `the PATH, or put its full path in the setting ${pathSetting}.`
      : `Cannot connect to Ropewalk. ${failure.message}`;
  return inert(`${cause} Until then, agents do not see unsaved text.`, 600);
}

/** A machine's setting is not among the user settings of a remote window. */
async function openSetting(): Promise<void> {
  const command = env.remoteName ? "openRemoteSettings" : "openSettings";
  await commands.executeCommand(`workbench.action.${command}`, { query: pathSetting });
}
