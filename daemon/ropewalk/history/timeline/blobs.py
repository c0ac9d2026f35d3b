"""Which lines of a timeline each commit's version of the file is made of."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from ropewalk.edits.resolve.endings import with_crlf
from ropewalk.history.timeline.observation import LEAST_SIMILARITY, explain_text
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import EditId, Provenance, Version
from ropewalk.history.timeline.weave import Run, Weave
from ropewalk_buffers import (
    Delta,
    LineSet,
    PositionMap,
    Rope,
    Snapshot,
    decode,
    diff_lines,
    is_all_crlf,
    similarity,
    split_lines,
)

_MOST_MOVED_BLOCKS = 20


class Blob(NamedTuple):
    """A file in a commit."""

    path: str
    id: str


class Git(Protocol):
    """A repository, as far as history needs it. Commits are named as git names them."""

    def head_when(self, source: Provenance) -> str | None:
        """The commit that was checked out when a transition was made."""

    def has_moved_since(self, source: Provenance) -> bool:
        """Whether HEAD may have moved since a transition. It is answered without running git."""

    def commits_since(self, source: Provenance) -> Sequence[tuple[str, str]]:
        """Each commit made here since a transition, with one of HEAD that it may have become."""

    def blob(self, commit: str | None, paths: Sequence[str]) -> Blob | None:
        """The file at the first of the paths that a commit has."""

    def read(self, blob: Blob) -> bytes:
        """A file's bytes."""

    def is_executable(self, commit: str, blob: Blob) -> bool:
        """Whether a commit has a file as executable."""

    def is_converted(self, path: str) -> bool:
        """Whether git stores a file through a filter or in another encoding."""


class Alignment(NamedTuple):
    """The `lines` of the weave that a blob has, by the edit that added them.

    `instead` is what it has in place of some lines of one edit, by the first of those lines.
    """

    lines: dict[EditId, LineSet]
    instead: dict[tuple[EditId, int], bytes]


class Blobs:
    """One file in a repository's commits. Without `git`, no commit has it."""

    def __init__(self, timeline: Timeline, current: Snapshot, git: Git | None) -> None:
        self._timeline = timeline
        self._current = current
        self._git = git
        self._blobs: dict[str | None, Blob | None] = {}
        self._texts: dict[Blob | None, Snapshot | None] = {None: None}
        self._alignments: dict[Blob | None, Alignment] = {}

    def of(self, commit: str | None) -> Blob | None:
        """The file in a commit, under any of the names that it has had."""
        if commit not in self._blobs:
            self._blobs[commit] = (
                self._git.blob(commit, self._timeline.paths) if self._git else None
            )
        return self._blobs[commit]

    def text(self, commit: str | None) -> Snapshot | None:
        """A commit's text as a checkout would have it, if it has one in the file's encoding."""
        if (blob := self.of(commit)) not in self._texts and blob and self._git:
            try:
                text = decode(self._git.read(blob), self._timeline.attributes.encoding)[0]
                self._texts[blob] = Snapshot(_with_endings_of(self._current.rope, text))
            except UnicodeError:
                self._texts[blob] = None
        return self._texts[blob]

    def holds(self, commit: str | None, run: Run) -> bool:
        """Whether a commit has a run's lines. Call `align` first, which may split the run."""
        lines = self.align(commit).lines.get(run.creator.origin)
        return bool(lines and lines.meets(run.offset, run.offset + run.lines))

    def align(self, commit: str | None) -> Alignment:
        """Lays a commit's text over the weave, and splits runs where the two part."""
        if (blob := self.of(commit)) not in self._alignments:
            text = self.text(commit)
            self._alignments[blob] = self._aligned(text) if text else Alignment({}, {})
        return self._alignments[blob]

    def _aligned(self, text: Snapshot) -> Alignment:
        timeline, weave = self._timeline, self._timeline.weave
        version = Version(replace(timeline.attributes, exists=True), text)
        flips, delta = explain_text(timeline, self._current, version)
        hunks = delta.hunks if delta else []
        ranges: dict[EditId, list[tuple[int, int]]] = {}
        instead = {}
        with weave.flipped(flips):
            shared = [span[:2] for span in PositionMap(hunks).unchanged(weave.line_count)]
            for first, end in [*shared, *(_moved_rows(weave, delta) if delta else ())]:
                for run in weave.visible_runs(first, end):
                    ranges.setdefault(run.creator.origin, []).append(
                        (run.offset, run.offset + run.lines)
                    )
            for a, b, c, d in hunks:
                runs = weave.visible_runs(a, b)
                if len({run.creator for run in runs}) == 1:
                    instead[runs[0].creator.origin, runs[0].offset] = text.rope.lines(c, d)
        return Alignment({edit: LineSet().plus(each) for edit, each in ranges.items()}, instead)


def _moved_rows(weave: Weave, delta: Delta) -> Iterator[tuple[int, int]]:
    """The old rows of edited blocks that the new text has at another place."""
    arrivals = [delta.new.lines(c, d) for a, b, c, d in delta.hunks if d - c > b - a + 1]
    for a, b, c, d in delta.hunks if 0 < len(arrivals) <= _MOST_MOVED_BLOCKS else ():
        runs = weave.visible_runs(a, b) if b - a > d - c + 1 else []
        if any(run.creator.source.is_agent and not run.creator.sets for run in runs):
            block = delta.old.lines(a, b)
            arrival = max(arrivals, key=lambda text: similarity(block, text))
            if similarity(block, arrival) >= LEAST_SIMILARITY:
                same = PositionMap(diff_lines(block, arrival)).unchanged(b - a)
                yield from ((a + first, a + end) for first, end, _ in same)


def _with_endings_of(checkout: Rope, text: bytes) -> bytes:
    """Git may store LF where a checkout has CRLF, on all lines or on some."""
    if is_all_crlf(checkout):
        return with_crlf(text)
    if not checkout.crlfs or b"\r\n" in text:
        return text
    forms = {line.replace(b"\r\n", b"\n"): line for line in split_lines(bytes(checkout))}
    return b"".join(forms.get(line, line) for line in split_lines(text))
