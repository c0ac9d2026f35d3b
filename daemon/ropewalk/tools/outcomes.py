"""The answer to a call that changed files, and what its session learns from it."""

import time
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe
from ropewalk.edits.plan import Create, Delete, Move, Rewrite, SetMode
from ropewalk.edits.seen.events import Edited, Replaced
from ropewalk.edits.seen.last_seen import LastSeen
from ropewalk.edits.seen.since_read import SinceWholeRead
from ropewalk.history.diff_text import diff_text
from ropewalk.history.record import StepRecord
from ropewalk.tools.answer import Answer, FileAnswer, revision_line, short_revision
from ropewalk.tools.context import Context
from ropewalk.tools.page import Page, ShownLines
from ropewalk.tools.replies import Reply
from ropewalk.workspace.commit.buffer_edits import SaveStatus
from ropewalk.workspace.commit.pipeline import Outcome
from ropewalk_buffers import BINARY, Delta, LineSet, Rope
from ropewalk_symbols import SyntaxReport

_CONTEXT_LINES = 2
# Context narrows to one line a side where two would take more than this.
_CONTEXT_BYTES = 280
_WIDEST_LINE = 400
_MOST_PROBLEMS = 10
_LONGEST_PROBLEM = 300


class _Echo(NamedTuple):
    """How much of a change is shown: the lines at each end of a long run, and bytes in all."""

    run_ends: int
    longest_run_bytes: int
    most_bytes: int


# Of text that the session has just sent, it needs only to see where that went.
_OF_OWN_TEXT = _Echo(1, 400, 800)
_OF_RESTORED_TEXT = _Echo(6, 2000, 6000)


def render_outcome(context: Context, outcome: Outcome, heading: str = "") -> Reply:
    """The reply to a call that landed or was previewed: new syntax errors, then each file."""
    answer, page = Answer(True, "", operation=outcome.operation), Page(context)
    lines = syntax_lines(outcome.syntax, lambda path: outcome.files[path].state.name, answer)
    for line in lines:
        page.spend(line)
    lines += context.take_notices()
    lines += [heading] if heading else []
    diff = ""
    if outcome.preview or context.details:
        text = diff_text(outcome.records, context.caller.access.name)
        answer.diff = diff = text.decode(errors="backslashreplace")
    if not outcome.plan.steps:
        lines += _unchanged(outcome, page, answer)
    elif outcome.preview:
        lines += _preview(outcome, diff, page, answer)
    else:
        lines += _StepsReport(context, outcome, page, answer).lines()
    if outcome.plan.registers and not outcome.preview:
        context.workspace.sessions.keep_registers(context.caller.session, outcome.plan.registers)
    answer.text = "\n".join(lines)
    return Reply(
        answer, [*outcome.plan.events, *page.events], () if outcome.preview else outcome.plan.steps
    )


def syntax_lines(
    reports: Mapping[str, SyntaxReport], name_of: Callable[[str], str], answer: Answer
) -> list[str]:
    """What to say of new syntax errors, by path. They are added to the answer's fields too."""
    lines = []
    for path, report in reports.items():
        name = name_of(path)
        for line, message, text in [(p.line, p.message, p.text) for p in report.problems]:
            answer.syntax_errors.append({"path": path, "line": line, "message": message})
            problem = f"{message}: {text.strip()}"[:_LONGEST_PROBLEM]
            lines.append(f"New syntax error in {name}, line {line}: {problem}")
        if report.skipped:
            lines.append(f"The syntax check of {name} did not run: {report.skipped.rstrip('.')}.")
    more = len(lines) - _MOST_PROBLEMS
    return lines[:_MOST_PROBLEMS] + ([f"... and {more} more."] if more > 0 else [])


def _unchanged(outcome: Outcome, page: Page, answer: Answer) -> list[str]:
    lines = ["No change: the text is as it was asked for already.", *outcome.plan.notes]
    for path, file in outcome.files.items():
        if file.state.content and path == file.state.path:
            framed, entry = page.framed(file.state, ShownLines([], []))
            lines += framed
            answer.files.append(entry)
    return lines


def _preview(outcome: Outcome, diff: str, page: Page, answer: Answer) -> list[str]:
    rows = diff.removesuffix("\n").split("\n")
    shown = list(takewhile(page.spend, rows))
    lines = ["Preview only: nothing was written.", *outcome.plan.notes, *shown]
    if len(shown) < len(rows):
        lines.append(f"({len(rows) - len(shown):,} more lines of the diff are left out.)")
    for step in outcome.plan.steps:
        entry = FileAnswer(step.path, on_disk=False)
        answer.files.append(entry)
        if isinstance(step, Rewrite):
            entry.ranges = _ranges(step.delta)
        if isinstance(step, Rewrite | Create):
            entry.revision = short_revision(step.after.snapshot.digest)
            lines.append(
                f"{outcome.files[step.path].state.name} would be at {revision_line(entry.revision)}"
            )
    return lines


def _ranges(delta: Delta) -> list[tuple[int, int]]:
    return [(hunk.new_start + 1, hunk.new_end) for hunk in delta.hunks]


class _StepsReport:
    """The part of an answer that tells of the steps that were taken."""

    def __init__(self, context: Context, outcome: Outcome, page: Page, answer: Answer) -> None:
        self._context = context
        self._outcome = outcome
        self._page = page
        self._answer = answer
        self._notes = outcome.plan.notes
        self._contents: dict[str, Content] = {}

    def lines(self) -> list[str]:
        lines: list[str] = []
        left_out = 0
        for position, step in enumerate(self._outcome.plan.steps):
            file, record = self._outcome.files[step.path].state, self._outcome.records[position]
            # Room for the lines that name the file and its revision. Its text is counted later.
            has_room = self._page.spend(f"Edited {file.name} (+0 -0).\n[{file.name}#{'0' * 24}]")
            match step:
                case Rewrite() | Create() if record.encoding == BINARY:
                    self._page.events.append(file.event(Replaced()))
                    self._answer.files.append(FileAnswer(step.path))
                    told = [f"Restored {file.name}."]
                case Rewrite():
                    told = self._rewritten(file, step, position, record)
                case Create():
                    told = self._created(file, step)
                case Move():
                    told = self._moved(file, step)
                case Delete():
                    self._page.events.append(file.event(Replaced()))
                    self._answer.files.append(FileAnswer(step.path))
                    told = [f"Deleted {file.name}."]
                case SetMode():
                    told = [f"Set the mode of {file.name} to {step.after:o}."]
            if has_room:
                lines += told
            else:
                left_out += 1
        lines += [f"... and {left_out} more files."] if left_out else []
        return lines + self._notes  # those that no edited file has taken

    def _rewritten(
        self, file: FileState, step: Rewrite, position: int, record: StepRecord
    ) -> list[str]:
        landed = self._outcome.landed.get(position)
        after = Content(landed, step.after.format) if landed else step.after
        where = self._outcome.save_status.get(step.path) or SaveStatus()
        file = replace(file, content=after, unsaved=not where.on_disk)
        self._contents[step.path] = after
        before, overwrites = step.before.snapshot, self._outcome.plan.overwrites
        edited = Edited(before, step.delta, after.snapshot, (), (), time.monotonic(), overwrites)
        knowledge = file.knowledge.after(
            e for e in self._outcome.plan.events if e.path == file.path
        )
        elsewhere = knowledge.untold_changes(edited, file.on_disk)
        added, removed = record.line_counts()
        lines = [f"Edited {file.name} (+{added} -{removed}).", *self._notes]
        self._notes = []
        if where.note:
            lines.append(where.note)
        if elsewhere:
            lines.append(f"Someone else changed the file elsewhere since you saw it: {elsewhere}.")
        for note in lines[1:]:
            self._page.spend(note)
        (rows, more), rope = self._changed_rows(step.delta), after.snapshot.rope
        if self._context.tagged:
            excerpt = self._page.excerpt(rope, rows, widest=4 * _WIDEST_LINE)
        else:
            focus = step.change.splices[0].start if step.change else 0
            excerpt = self._page.excerpt(rope, rows, focus=focus, widest=_WIDEST_LINE)
        edited = replace(edited, rows=excerpt.seen, numbered=excerpt.cut)
        self._page.events.append(file.event(edited))
        if self._context.tagged and not self._outcome.plan.reverses and after == step.after:
            # The session wrote the rows that are left out, so a patch may address them.
            own = [(hunk.new_start, hunk.new_end) for hunk in step.delta.hunks]
            excerpt = excerpt._replace(seen=list(LineSet().plus([*excerpt.seen, *own])))
        notes = [f"(Also changed: {describe(more)}.)"] if more else []
        framed, entry = self._page.framed(file, excerpt, filter(self._page.spend, notes))
        entry.ranges = _ranges(step.delta)
        self._answer.files.append(entry)
        return lines + framed

    def _changed_rows(self, delta: Delta) -> tuple[LineSet, list[tuple[int, int]]]:
        """The rows to show, and the changed runs for which there is no room.

        Under a tag every run is shown, since a patch can address only rows that were.
        """
        rope, tagged, restores = delta.new, self._context.tagged, bool(self._outcome.plan.reverses)
        echo, size = _OF_RESTORED_TEXT if restores else _OF_OWN_TEXT, 0
        ranges: list[tuple[int, int]] = []
        for index, (_, _, first, end) in enumerate(delta.hunks):
            if size > echo.most_bytes and not tagged:
                return LineSet().plus(ranges), [hunk[2:] for hunk in delta.hunks[index:]]
            context = _context_lines(rope, first, end)
            low, high = max(first - context, 0), min(end + context, rope.line_count)
            is_long = end - first > 2 * echo.run_ends + 1 and (
                end - first > 6 * echo.run_ends or _size(rope, first, end) > echo.longest_run_bytes
            )
            parts = [(low, high)]
            if is_long and not (tagged and restores):
                parts = [(low, first + echo.run_ends), (end - echo.run_ends, high)]
            ranges += parts
            size += sum(_size(rope, *part) + 5 * (part[1] - part[0]) for part in parts)
        return LineSet().plus(ranges), []

    def _created(self, file: FileState, step: Create) -> list[str]:
        if step.link:
            return [f"Restored the link {file.name}."]
        count = step.after.snapshot.rope.line_count
        written = LastSeen(step.after.snapshot, LineSet().plus([(0, count)]))
        self._page.events.append(file.event(Replaced(written, SinceWholeRead(written.snapshot))))
        sessions, session = self._context.workspace.sessions, self._context.caller.session
        sessions.keep_encoding(session, file.path, step.after.format.encoding, explicit=False)
        framed, entry = self._page.framed(
            replace(file, content=step.after), ShownLines([], [(0, count)])
        )
        entry.ranges = [(1, count)]
        self._answer.files.append(entry)
        return [f"Created {file.name} ({count} line{'s' * (count != 1)}).", *framed]

    def _moved(self, file: FileState, step: Move) -> list[str]:
        target, session = self._outcome.files[step.destination].state, self._context.caller.session
        told = [f"Moved {file.name} to {target.name}."]
        if file.link:
            return told
        if encoding := session.encodings.get(file.path):
            self._context.workspace.sessions.keep_encoding(session, target.path, encoding)
        known = file.knowledge.after(e for e in self._page.events if e.path == file.path)
        content, last_seen = self._contents.get(step.path, file.text), known.last_seen
        self._page.events += [
            target.event(Replaced(last_seen, known.since_whole_read, known.lost)),
            file.event(Replaced()),
        ]
        seen = list(last_seen.seen) if last_seen and last_seen.snapshot is content.snapshot else []
        framed, entry = self._page.framed(replace(target, content=content), ShownLines([], seen))
        self._answer.files.append(entry)
        return told + framed


def _context_lines(rope: Rope, first: int, end: int) -> int:
    size = _size(rope, first - _CONTEXT_LINES, end + _CONTEXT_LINES)
    return _CONTEXT_LINES if size <= _CONTEXT_BYTES * max(end - first, 1) else 1


def _size(rope: Rope, first: int, end: int) -> int:
    return rope.line_start(end) - rope.line_start(first)
