"""The answer to a refused call: each cause, the text as it is now, and the way to retry."""

from collections.abc import Container

from ropewalk.edits.refusal import Problem, Refusal, RefusedFile
from ropewalk.edits.seen.events import RowsOffered, TagShown
from ropewalk.tools.answer import Answer, FileAnswer, revision_line, short_revision
from ropewalk.tools.context import Context
from ropewalk.tools.page import Page
from ropewalk.tools.replies import Reply, deliver
from ropewalk.workspace.index.similar import similar_paths
from ropewalk_buffers import Snapshot

_NEED_A_SESSION = {"not_read", "unknown_tag", "nothing_to_undo", "empty_register"}


def answer_refusal(context: Context, refusal: Refusal, *, mutation: bool) -> Answer:
    """The answer to a refused call. With `mutation`, it says that nothing was changed."""
    return deliver(context, _render(context, refusal, mutation=mutation))


def _render(context: Context, refusal: Refusal, *, mutation: bool) -> Reply:
    page, lines = Page(context, refusal=True), context.take_notices()
    files: dict[str, tuple[RefusedFile, FileAnswer]] = {}
    for index, problem in enumerate(refusal.problems):
        file = problem.file
        message = problem.message + (
            _suggestion(context, file) if file and not file.content else ""
        )
        if not page.spend(message + _room_for_notes(file, files)) and index:
            lines.append(f"... and {len(refusal.problems) - index} more problems.")
            break
        page.events += problem.events
        lines.append(message)
        if file and file.content:
            shown, entry = _excerpt(context, page, file, file.content.snapshot, problem)
            lines += shown
            files[file.path] = file, entry
    needs_proof = {p.file.path for p in refusal.problems if p.needs_proof and p.file}
    for file, entry in files.values():
        if file.unsaved:
            lines.append(f"(The text of {file.name} is its editor's unsaved text.)")
        if file.path in needs_proof:
            lines.append(_advice(context, file.name, entry.revision))
        if entry.revision and (context.tool.overwrites or context.dialect.proof == "revision"):
            lines.append(revision_line(entry.revision))
    if token := next((problem.insist for problem in refusal.problems if problem.insist), None):
        how = context.tool.how_to_insist.format(token=token)
        lines.append(f"If you do mean exactly this text, repeat the call with {how}.")
    if refusal.code in _NEED_A_SESSION and not context.caller.session.lasting:
        lines.append("This call stands alone. Link calls with --session NAME or ROPEWALK_SESSION.")
    if mutation and refusal.code != "uncertain":
        lines.append("Nothing was changed.")
    entries = [entry for _, entry in files.values()]
    return Reply(Answer(False, "\n".join(lines), refusal.code, files=entries), page.events)


def _room_for_notes(file: RefusedFile | None, met: Container[str]) -> str:
    """Blanks as large as the lines that can stand around a file's rows, and below all problems."""
    if not file:
        return ""
    return f"\n{' ' * (len(file.name) + 40)}" * (2 if file.path in met else 5)


def _excerpt(
    context: Context, page: Page, file: RefusedFile, snapshot: Snapshot, problem: Problem
) -> tuple[list[str], FileAnswer]:
    excerpt = page.excerpt(snapshot.rope, problem.rows)
    page.events.append(file.event(RowsOffered(snapshot, [*excerpt.seen, *excerpt.cut])))
    more = [] if excerpt.resume is None else [f"(Read on from line {excerpt.resume + 1}.)"]
    if excerpt.cut and problem.needs_proof and not context.dialect.proof:
        more.append("(No read shows a line this long. To change it, quote a part of it.)")
    entry = FileAnswer(file.path, short_revision(snapshot.digest), on_disk=not file.unsaved)
    if not context.tagged or context.preview or not context.caller.session.lasting:
        return [*excerpt.lines, *more], entry
    entry.tag = file.knowledge.tags.reserve(snapshot)
    page.events.append(file.event(TagShown(entry.tag, snapshot, excerpt.seen)))
    return [f"[{file.name}#{entry.tag}]", *excerpt.lines, *more], entry


def _suggestion(context: Context, file: RefusedFile) -> str:
    near = similar_paths(context.caller.access, file.name)
    return f" Similar paths: {', '.join(near)}." if near else ""


def _advice(context: Context, name: str, revision: str | None) -> str:
    """How a retry proves that it was written after this refusal was read."""
    if context.tool.overwrites:
        return f'To replace all of it regardless, retry with revision "{revision}".'
    if context.dialect.proof == "revision":
        return f'Check your edit against the current text, then retry with revision "{revision}".'
    if context.tagged:
        return "Check your edit against those rows, then retry under their tag."
    return f"Read that part of {name} again, then retry."
