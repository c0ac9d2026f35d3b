import { commands, Disposable, StatusBarAlignment, Uri, window, workspace } from "vscode";
import { inert } from "../inert";
import type { Link } from "../link";
import { sayInPassing } from "../notice";
import * as protocol from "../protocol";
import { counted } from "./wording";

const detailsScheme = "ropewalk-refusal";
const offerMs = 20_000;
/** The subject has gone, which the side bar is about to show. */
const outdatedCodes = ["stale_review", "nothing_to_undo"];

type Attempt = (insistence: protocol.Insistence) => Promise<protocol.Outcome> | undefined;

/** Reverts, offers the ways round a conflict, and takes reverts back, the latest first. */
export class Reverts {
  private readonly operations: number[] = [];
  private readonly details: string[] = [];
  private readonly offer = window.createStatusBarItem("undoRevert", StatusBarAlignment.Right, 1);
  private offerTimer: NodeJS.Timeout | undefined;
  private readonly registrations = Disposable.from(
    this.offer,
    commands.registerCommand("ropewalk.undoRevert", () => this.undo()),
    workspace.registerTextDocumentContentProvider(detailsScheme, {
      provideTextDocumentContent: ({ query }) => this.details[Number(query)] ?? "",
    }),
  );

  constructor(private readonly link: Link) {
    this.offer.name = "Ropewalk: Undo Revert";
    this.offer.text = "$(redo) Undo Revert";
    this.offer.command = "ropewalk.undoRevert";
  }

  dispose(): void {
    clearTimeout(this.offerTimer);
    this.registrations.dispose();
  }

  revert(target: protocol.ReviewTarget): Promise<void> {
    return this.carryOut(
      "Revert",
      (insistence) =>
        this.link.connection?.sendRequest(protocol.revert, { ...target, ...insistence }),
      ({ operation, text }) => {
        if (!operation) return sayInPassing(inert(text, 200));
        this.operations.push(operation);
        this.offer.tooltip = inert(text.split("\n")[0] ?? "", 200);
        this.showOffer(true);
      },
    );
  }

  private async undo(): Promise<void> {
    const operation = this.operations.at(-1);
    if (!operation) return sayInPassing("There is no revert to undo in this window.");
    const forget = () => {
      if (this.operations.includes(operation))
        this.operations.splice(this.operations.indexOf(operation), 1);
      this.showOffer(false);
    };
    await this.carryOut(
      "Undo",
      async (insistence) => {
        const { connection } = this.link;
        if (!connection) return { ok: false, text: "Ropewalk is not connected." };
        const outcome = await connection.sendRequest(protocol.unrevert, {
          operation,
          ...insistence,
        });
        // It would otherwise stand before the earlier ones for ever.
        if (outcome.code === "nothing_to_undo" || outcome.code === "unknown_operation") forget();
        return outcome;
      },
      forget,
    );
  }

  private showOffer(isShown: boolean): void {
    clearTimeout(this.offerTimer);
    void commands.executeCommand("setContext", "ropewalk.hasReverts", this.operations.length > 0);
    if (isShown) {
      this.offer.show();
      this.offerTimer = setTimeout(() => this.offer.hide(), offerMs);
    } else {
      this.offer.hide();
    }
  }

  private async carryOut(
    verb: string,
    attempt: Attempt,
    done: (outcome: protocol.Outcome) => void,
    insistence: protocol.Insistence = {},
  ): Promise<void> {
    const outcome = await attempt(insistence);
    if (!outcome) return;
    if (outcome.ok) return done(outcome);
    if (outdatedCodes.includes(outcome.code ?? "")) return sayInPassing(inert(outcome.text, 200));
    void this.explain(verb, outcome).then(
      (further) => further && this.carryOut(verb, attempt, done, further),
    );
  }

  /** A notification is one line, so the whole refusal opens as a document. */
  private async explain(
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
