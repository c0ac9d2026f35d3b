"""Which lines of a timeline each commit's version of the file is made of."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ropewalk.edits.resolve.endings import with_crlf
from ropewalk.history.commits.repository import Blob, Git
from ropewalk.history.observing.moves import rearranged
from ropewalk.history.observing.observation import explain_text
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import EditId, Version
from ropewalk.history.timeline.weave import Run, TrackedEdit
from ropewalk_buffers import (
    Delta,
    LineRegion,
    LineSet,
    PositionMap,
    Rope,
    Snapshot,
    decode,
    is_all_crlf,
    split_lines,
)


class Alignment(NamedTuple):
    """The `lines` of the weave that a blob has, by the edit that added them.

    `instead` is what it has in place of some lines of one edit, by the first of those lines.
    `foreign` are the deletions at whose place it has text that the weave has not.
    """

    lines: dict[EditId, LineSet]
    instead: dict[tuple[EditId, int], bytes]
    foreign: set[TrackedEdit]


class Blobs:
    """One file in a repository's commits."""

    def __init__(self, timeline: Timeline, current: Snapshot, git: Git) -> None:
        self._timeline = timeline
        self._current = current
        self._git = git
        self._blobs: dict[str | None, Blob | None] = {}
        self._texts: dict[Blob | None, Snapshot | None] = {None: None}
        self._alignments: dict[Blob | None, Alignment] = {}

    def of(self, commit: str | None) -> Blob | None:
        """The file in a commit, under any of the names that it has had."""
        if commit not in self._blobs:
            self._blobs[commit] = self._git.blob(commit, self._timeline.paths)
        return self._blobs[commit]

    def text(self, commit: str | None) -> Snapshot | None:
        """A commit's text as a checkout would have it, if it has one in the file's encoding."""
        if (blob := self.of(commit)) not in self._texts and blob:
            try:
                text = decode(self._git.read(blob), self._timeline.attributes.encoding)[0]
                self._texts[blob] = Snapshot(_with_endings_of(self._current.rope, text))
            except UnicodeError:
                self._texts[blob] = None
        return self._texts[blob]

    def holds(self, commit: str | None, run: Run) -> bool:
        """Whether a commit has a run's lines. Call `align` first, which may split the run."""
        lines = self.align(commit).lines.get(run.creator.origin)
        return bool(lines and lines.meets(*run.span))

    def has_any(self, commit: str | None, runs: list[Run]) -> bool:
        """Whether a commit has some of these lines. Blank ones count only if all are blank."""
        if not runs:
            return False
        self.align(commit)
        held = [run for run in runs if self.holds(commit, run)]
        return bool(held) and (any(map(_is_filled, held)) or not any(map(_is_filled, runs)))

    def differs_at(self, commit: str | None, deletion: TrackedEdit) -> bool:
        """Whether a commit has lines that the file never had, where an edit deleted others."""
        return deletion in self.align(commit).foreign

    def have_same_bytes(self, commit: str | None, other: str | None) -> bool:
        """Whether two commits have the same bytes for the file, under whatever name."""
        first, second = self.of(commit), self.of(other)
        return (first and first.id) == (second and second.id)

    def changes_text(self, commit: str) -> bool:
        """Whether a commit has other bytes for the file than its parent."""
        return not self.have_same_bytes(commit, f"{commit}^")

    def align(self, commit: str | None) -> Alignment:
        """Lays a commit's text over the weave, and splits runs where the two part."""
        if (blob := self.of(commit)) not in self._alignments:
            text = self.text(commit)
            self._alignments[blob] = self._aligned(text) if text else Alignment({}, {}, set())
        return self._alignments[blob]

    def _aligned(self, text: Snapshot) -> Alignment:
        alignment = Alignment({}, {}, set())
        if self._add_lines(alignment, text):
            # A moved block's lines stand in the weave twice, and the commit has them both.
            # It has them too if the block was copied, and its original then replaced.
            moved = rearranged(text, self._current, only_sure=False)
            if moved is not text:
                alignment = Alignment(alignment.lines, {}, set())
                self._add_lines(alignment, moved)
        return alignment

    def _add_lines(self, alignment: Alignment, text: Snapshot) -> bool:
        """Adds what a text is made of, and tells whether its blocks may be in another order now."""
        timeline, weave = self._timeline, self._timeline.weave
        version = Version(replace(timeline.attributes, exists=True), text)
        flips, delta = explain_text(timeline, self._current, version)
        hunks = delta.hunks if delta else []
        spans: dict[EditId, list[tuple[int, int]]] = {}
        with weave.flipped(flips):
            for first, end, _ in PositionMap(hunks).unchanged(weave.line_count):
                for run in weave.visible_runs(first, end):
                    spans.setdefault(run.creator.origin, []).append(run.span)
            for a, b, c, d in hunks:
                if c < d:
                    alignment.foreign.update(k for run in weave.runs(a, b) for k in run.killers)
                runs = weave.visible_runs(a, b)
                if len({run.creator for run in runs}) == 1:
                    place = runs[0].creator.origin, runs[0].offset
                    alignment.instead[place] = text.rope.lines(c, d)
        # A flip may have hidden lines that the text has beside those that it brought back.
        for first, end in self._present_rows(text, hunks) if flips and hunks else ():
            for run in weave.visible_runs(first, end):
                spans.setdefault(run.creator.origin, []).append(run.span)
        for edit, own in spans.items():
            alignment.lines[edit] = alignment.lines.get(edit, LineSet()).plus(own)
        return bool(hunks) or any(not (edit.source.is_agent or edit.added) for edit in flips)

    def _present_rows(self, text: Snapshot, hunks: list[LineRegion]) -> Iterator[tuple[int, int]]:
        """The file's rows that a plain diff matches with lines that some hunks add to a text."""
        added = PositionMap(hunks).inverted()
        same = PositionMap(Delta(text, self._current).hunks).unchanged(text.rope.line_count)
        for first, end, shift in same:
            for a, b, _, _ in added.within(first, end):
                if a < b:
                    yield max(a, first) + shift, min(b, end) + shift


def _is_filled(run: Run) -> bool:
    return not bytes(run.text).isspace()


def _with_endings_of(checkout: Rope, text: bytes) -> bytes:
    """Git may store LF where a checkout has CRLF, on all lines or on some."""
    if is_all_crlf(checkout):
        return with_crlf(text)
    if not checkout.crlfs or b"\r\n" in text:
        return text
    forms = {line.replace(b"\r\n", b"\n"): line for line in split_lines(bytes(checkout))}
    return b"".join(forms.get(line, line) for line in split_lines(text))
