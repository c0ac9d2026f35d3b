import { Disposable, ProgressLocation, window } from "vscode";

/**
 * Shows a notification until it is disposed of or the person dismisses it. A progress notification
 * is the only kind that an extension can take down, and its actions must be links.
 */
export function showUntilResolved(text: string, actions: Record<string, string>): Disposable {
  const links = Object.entries(actions).map(([label, command]) => `[${label}](command:${command})`);
  let takeDown = () => {};
  const resolved = new Promise<void>((resolve) => {
    takeDown = resolve;
  });
  const title = `${text} ${links.join(" · ")}`;
  void window.withProgress(
    { location: ProgressLocation.Notification, title, cancellable: true },
    () => resolved,
  );
  return new Disposable(takeDown);
}
