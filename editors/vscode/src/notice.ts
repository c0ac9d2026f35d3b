import { window } from "vscode";

export function sayInPassing(text: string): undefined {
  window.setStatusBarMessage(text, 6000);
  return undefined;
}

/** Says why a command had nothing to act on. */
export function sayNothingAwaits(where: string): undefined {
  return sayInPassing(`No agent's change awaits review ${where}.`);
}
