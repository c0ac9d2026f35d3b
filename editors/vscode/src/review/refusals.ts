import { Uri, window, workspace } from "vscode";
import { inert } from "../inert";
import type * as protocol from "../protocol";
import { counted } from "./wording";

const detailsScheme = "ropewalk-refusal";

/** Tells why a revert was refused, and offers the ways round that. */
export class Refusals {
  private readonly details: string[] = [];
  private readonly provider = workspace.registerTextDocumentContentProvider(detailsScheme, {
    provideTextDocumentContent: ({ query }) => this.details[Number(query)] ?? "",
  });

  dispose(): void {
    this.provider.dispose();
  }

  /** A notification is one line, so the whole refusal opens as a document. */
  async explain(
    verb: string,
    { text, summary, conflicts = [], canForce, hasRest }: protocol.Outcome,
  ): Promise<protocol.Insistence | undefined> {
    const [first = "", ...others] = text.trim().split("\n");
    const more = conflicts.length > 1 ? ` ${counted(conflicts.length, "file")} conflict.` : "";
    const ways = new Map<string, protocol.Insistence>();
    if (canForce) ways.set(`${verb} Anyway`, { force: true });
    if (hasRest) ways.set(`${verb} the Rest`, { rest: true });
    const ask = (...buttons: string[]) =>
      window.showWarningMessage(inert(summary ?? first + more, 900), ...ways.keys(), ...buttons);

    let choice = await (others.length > 0 ? ask("Show Details") : ask());
    if (choice === "Show Details") {
      const query = String(this.details.push(text) - 1);
      await window.showTextDocument(Uri.from({ scheme: detailsScheme, path: "Conflict", query }));
      choice = ways.size > 0 ? await ask() : undefined;
    }
    return ways.get(choice ?? "");
  }
}
