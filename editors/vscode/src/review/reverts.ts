import { commands, Disposable, StatusBarAlignment, window } from "vscode";
import { inert } from "../inert";
import type { Link } from "../link";
import { sayInPassing } from "../notice";
import * as protocol from "../protocol";
import { Refusals } from "./refusals";

const offerMs = 20_000;
/** The subject has gone, which the side bar is about to show. */
const outdatedCodes = ["stale_review", "nothing_to_undo"];

type Attempt = (insistence: protocol.Insistence) => Promise<protocol.Outcome> | undefined;

/** Reverts, and takes reverts back, the latest first. */
export class Reverts {
  private readonly operations: number[] = [];
  private readonly refusals = new Refusals();
  private readonly offer = window.createStatusBarItem("undoRevert", StatusBarAlignment.Right, 1);
  private offerTimer: NodeJS.Timeout | undefined;
  private readonly registrations = Disposable.from(
    this.offer,
    this.refusals,
    commands.registerCommand("ropewalk.undoRevert", () => this.undo()),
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
    void this.refusals
      .explain(verb, outcome)
      .then((further) => further && this.carryOut(verb, attempt, done, further));
  }
}
