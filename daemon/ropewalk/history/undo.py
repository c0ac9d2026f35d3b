"""The plan that takes recorded steps back and keeps all that was done since."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import rows_of
from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, SetMode, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.history.record import RecordedHunk, StepRecord
from ropewalk.history.tracing import Tracer
from ropewalk_buffers import Change, Delta, FileFormat, Snapshot

_MOST_SHOWN_BYTES = 4000


class Reversal(NamedTuple):
    """Parts of one recorded step to take back. `serial` is that of the step's result."""

    operation: int
    position: int
    record: StepRecord
    serial: int
    parts: Sequence[int]


def plan_undo(reversals: Sequence[Reversal], files: Mapping[str, FileState]) -> Plan:
    """`reversals` run from the newest to the oldest; `files` has every path in their records."""
    tree = _Tree(files)
    for reversal in reversals:
        tree.take_back(reversal)
    reverses = [(each.operation, each.position, part) for each in reversals for part in each.parts]
    return Plan(tree.steps(), tree.notes, reverses=reverses)


class _File:
    """A file as the reversals so far leave it. `origin` is what it is now, if it exists now."""

    def __init__(
        self, content: Content, mode: int, link: str | None, origin: FileState | None
    ) -> None:
        self.content = content
        self.mode = mode
        self.link = link
        self.origin = origin


class _Tree:
    """The files by path, so that many reversals come down to one step or two a file."""

    def __init__(self, files: Mapping[str, FileState]) -> None:
        self._files = files
        self._at = {
            path: _File(file.content, file.mode, file.link, file)
            for path, file in files.items()
            if file.content
        }
        self._folders: list[str] = []
        self.notes: list[str] = []

    def take_back(self, reversal: Reversal) -> None:
        record, path = reversal.record, reversal.record.path
        self._folders += record.folders
        match record.kind:
            case "rewrite":
                self._unwrite(reversal)
            case "mode":
                self._existing(path).mode = record.modes[0]
            case "move":
                self._check_free(path)
                self._existing(record.destination or "")
                self._at[path] = self._at.pop(record.destination or "")
            case "delete":
                self._check_free(path)
                text = b"" if record.link else record.hunks[0].old
                content = Content(Snapshot(text), record.format_before)
                self._at[path] = _File(content, record.modes[0], record.link, None)
            case "create" if path not in self._at:
                self.notes.append(f"{self._files[path].name} was removed or moved already.")
            case "create":
                file = self._at.pop(path)
                same = file.link or file.content.snapshot.fingerprint == record.after
                if not same or file.link != record.link:
                    raise _conflict(self._files[path].name, "was changed after it was created.")

    def steps(self) -> list[Step]:
        folders = tuple(sorted(set(self._folders), key=len, reverse=True))
        remaining = {file.origin.entry for file in self._at.values() if file.origin}
        gone = {p: file for p, file in self._files.items() if file.content and p not in remaining}
        rewrites: list[Step] = []
        creates: list[Step] = []
        moves: dict[str, str] = {}
        for path, file in self._at.items():
            if not file.origin and path in gone and not (file.link or gone[path].link):
                file.origin = gone.pop(path)
            if not (origin := file.origin):
                creates.append(Create(path, file.content, file.mode, link=file.link))
                continue
            if file.content is not origin.content:
                change = Delta(origin.snapshot, file.content.snapshot).minimal_change()
                after = origin.text.changed(change, file.content.format)
                rewrites.append(Rewrite.of(origin.path, origin.text, change, after))
            if file.mode != origin.mode:
                rewrites.append(SetMode(origin.path, origin.mode, file.mode))
            if path != origin.entry:
                moves[origin.entry] = path
        deletes = [Delete(p, file.text, file.mode, file.link, folders) for p, file in gone.items()]
        return [*rewrites, *deletes, *_in_order(moves, folders), *creates]

    def _unwrite(self, reversal: Reversal) -> None:
        record = reversal.record
        file = self._existing(record.path)
        tracer = Tracer(record, reversal.serial, file.content.snapshot)
        change = tracer.reverse_all([record.hunks[part] for part in reversal.parts if record.hunks])
        if not isinstance(change, Change):
            raise self._overlap(record, change, tracer, file)
        bom = record.boms[0] if record.boms[0] != record.boms[1] else file.content.format.bom
        stored = FileFormat(file.content.format.encoding, bom)
        file.content = Content(file.content.snapshot.apply(change), stored)

    def _overlap(
        self, record: StepRecord, hunk: RecordedHunk, tracer: Tracer, file: _File
    ) -> Refusal:
        state, trace = file.origin or self._files[record.path], tracer.trace(hunk)
        earlier = hunk.old[:_MOST_SHOWN_BYTES].decode(errors="backslashreplace").rstrip("\n")
        cause = f"was changed again where the edit was made (line {hunk.row + 1} then). " + (
            f"Before the edit, the text there was:\n{earlier}"
            if earlier
            else "The edit added lines."
        )
        if trace is None or file.content is not state.content:
            return _conflict(state.name, cause)
        rows = state.around(*rows_of(state.snapshot.rope, trace.start, trace.end), 1)
        return Refusal(
            "undo_conflict", f"Cannot undo: {state.name} {cause}\nIt now reads:", state, [rows]
        )

    def _existing(self, path: str) -> _File:
        if path not in self._at:
            raise _conflict(self._files[path].name, "has been removed or moved since.")
        return self._at[path]

    def _check_free(self, path: str) -> None:
        file = self._files[path]
        if path in self._at or (file.exists and not file.content):
            raise _conflict(file.name, "exists again, and would be overwritten.")


def _in_order(moves: dict[str, str], folders: tuple[str, ...]) -> list[Move]:
    """The moves, each after the one that frees its destination."""
    ordered = []
    while moves:
        ready = [source for source, destination in moves.items() if destination not in moves]
        if not ready:
            raise _conflict(next(iter(moves)), "swapped names. Undo those calls one at a time.")
        ordered += [Move(source, moves.pop(source), folders) for source in ready]
    return ordered


def _conflict(name: str, cause: str) -> Refusal:
    return Refusal("undo_conflict", f"Cannot undo: {name} {cause}")
