import { commands, Disposable, window } from "vscode";
import { inert } from "../inert";
import type { Link } from "../link";
import { sayInPassing, sayNothingAwaits } from "../notice";
import * as protocol from "../protocol";
import type { Changes } from "./changes";
import type { Reverts } from "./reverts";
import { describeRun } from "./rows";
import { registerWithSubject, type Subject, wholeRun } from "./subject";

type Scope = (subject: Subject) => Promise<protocol.ReviewTarget | undefined>;

/** Keep and revert, each for a hunk, a file and an agent's run, and Keep All. */
export function offerVerdicts(link: Link, changes: Changes, reverts: Reverts): Disposable {
  const scopes: Record<string, Scope> = {
    Change: async ({ file, hunk, part }) =>
      file && hunk
        ? { uri: file.uri, hunk: hunk.id, session: part?.id }
        : sayNothingAwaits("at the cursor"),
    File: async ({ file }) =>
      file ? { uri: file.uri, through: file.through } : sayNothingAwaits("in this file"),
    Run: async ({ run }) => {
      const chosen = run ?? (await pickRun(changes));
      return chosen && { session: chosen.id, ...asListed(chosen.files) };
    },
  };

  async function keep(target: protocol.ReviewTarget): Promise<void> {
    const answer = await link.connection?.sendRequest(protocol.keep, target);
    if (answer && !answer.ok) sayInPassing(inert(answer.text, 200));
  }

  const verdicts = { keep, revert: (target: protocol.ReviewTarget) => reverts.revert(target) };
  return Disposable.from(
    ...Object.entries(verdicts).flatMap(([verb, pass]) =>
      Object.entries(scopes).map(([noun, scope]) =>
        registerWithSubject(changes, `${verb}${noun}`, async (subject) => {
          const target = await scope(subject);
          if (target) await pass(target);
        }),
      ),
    ),
    commands.registerCommand("ropewalk.keepAll", () => {
      const files = changes.all();
      return files.length > 0 ? keep(asListed(files)) : sayNothingAwaits("in this workspace");
    }),
  );
}

/** Leaves out other projects' files, and the edits that have arrived since these were listed. */
function asListed(files: protocol.ChangedFile[]): protocol.ReviewTarget {
  return {
    folders: files.map(({ uri }) => uri),
    through: files.reduce((newest, { through }) => Math.max(newest, through), 0),
  };
}

async function pickRun(changes: Changes): Promise<Subject["run"]> {
  const runs = changes.runs().map((run) => wholeRun(changes, run));
  if (runs.length === 0) return sayNothingAwaits("in this workspace");
  const items = runs.map((run) => ({ ...describeRun(run), run }));
  return (await window.showQuickPick(items, { placeHolder: "Which agent's run?" }))?.run;
}
