"""Commits a refactor, which needs no earlier read but never overwrites an unseen change."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.seen.events import FileEvent, RevisionQuoted
from ropewalk.edits.seen.knowledge import Knowledge
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.outcomes import render_outcome
from ropewalk.tools.refactors.summaries import render_summary
from ropewalk.tools.refusals import answer_refusal
from ropewalk.tools.replies import deliver
from ropewalk.workspace.commit.pipeline import Intent, Outcome, commit

MOST_FILES = 10_000
# No one revision or tag stands for many files, so a retry proves by this that it read the refusal.
_SEEN = "seen"


def transact(
    context: Context,
    intent: Intent,
    summarize: Callable[[Outcome], str] = lambda _: "",
    insist: str | None = None,
) -> Answer:
    """Commits an intent. A summary, if there is one, stands in place of the lines for each file."""

    def plan(latest: Mapping[str, FileState]) -> Plan:
        files, events = {}, list[FileEvent]()
        for spelled, file in latest.items():
            known = _known(context, file)
            if insist and file.content and known.was_offered(file.snapshot):
                events.append(file.event(RevisionQuoted(file.snapshot)))
                known = known.after(events[-1:])
            files[spelled] = replace(file, knowledge=known)
        planned = intent.plan(files)
        return replace(planned, events=[*events, *planned.events])

    def answer(outcome: Outcome) -> Answer:
        if summary := summarize(outcome):
            return deliver(context, render_summary(context, outcome, summary))
        return deliver(context, render_outcome(context, outcome))

    wanted = intent._replace(
        plan=plan,
        preview=intent.preview or context.preview,
        validate_syntax=context.validate_syntax,
    )
    try:
        return commit(context.workspace, context.caller, wanted, answer)
    except Refusal as refusal:
        token = next((problem.insist for problem in refusal.problems if problem.insist), _SEEN)
        refusal.problems = [
            problem._replace(needs_proof=False, insist=token) if problem.needs_proof else problem
            for problem in refusal.problems
        ]
        return answer_refusal(context, refusal, mutation=True)


def _known(context: Context, file: FileState) -> Knowledge:
    """What the call's author had seen. A read that the daemon has forgotten counts as none."""
    sessions = context.workspace.sessions
    known = sessions.known_to(context.caller.session, file.path, context.arrival) or file.knowledge
    last_seen, content = known.last_seen, file.content
    is_newer = last_seen and content and last_seen.snapshot.rope != content.snapshot.rope
    return Knowledge(tags=known.tags) if known.lost and not is_newer else known
