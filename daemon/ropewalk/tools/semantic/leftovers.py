"""Where a name still stands that a server's answer does not cover. It is found by plain search."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Pattern
from ropewalk.tools.context import Context
from ropewalk.tools.searching.hits import shortened
from ropewalk.tools.searching.scope import Scope
from ropewalk.tools.wording import counted
from ropewalk.workspace.index.search import Query
from ropewalk_buffers import Snapshot, word_offsets
from ropewalk_symbols import Source

_SECONDS = 20.0
_MOST_FILES = 500
_MOST_IGNORED_FILES = 2000
_LINE_BYTES = 100
# These, and folders whose names start with a dot, hold none of the project's own code.
_TOOLS_FOLDERS = {"node_modules", "site-packages", "venv", "__pycache__"}
_PARTIAL = "(Not every file was searched for it. Use search.)"
_HEADINGS = {
    "code": "In code, as other symbols or as uses that {server} could not follow",
    "string": "In strings",
    "comment": "In comments",
    "other": "In files of other kinds",
}
_MOST_LINES = {"code": 20, "string": 10, "comment": 5, "other": 5}

# By file, a text and the ranges of it that need no mention.
Covered = Mapping[str, tuple[Snapshot, Sequence[tuple[int, int]]]]


class _Mention(NamedTuple):
    path: str
    snapshot: Snapshot
    offset: int


class Leftovers:
    """The mentions of some words in the roots. Only files with the `extensions` hold code."""

    def __init__(
        self, context: Context, words: Sequence[bytes], extensions: Sequence[str], covered: Covered
    ) -> None:
        self._context = context
        self._scope = Scope(context)
        self.by_kind: dict[str, list[_Mention]] = {kind: [] for kind in _HEADINGS}
        self._extensions = tuple(extensions)
        self._is_partial = False
        for path, snapshot in self._texts(words, covered):
            text, spans = bytes(snapshot.rope), covered.get(path, (None, ()))[1]
            offsets = [
                offset
                for word in words
                for offset in word_offsets(text, word)
                if not any(start <= offset < end for start, end in spans)
            ]
            is_code = path.endswith(self._extensions)
            kinds = Source(path, snapshot).lexical_kinds(offsets) if is_code else None
            for index, offset in enumerate(offsets):
                kind = kinds[index] if kinds else "other"
                self.by_kind[kind].append(_Mention(path, snapshot, offset))

    @property
    def is_empty(self) -> bool:
        """Whether none of the files that were searched has a mention."""
        return not any(self.by_kind.values())

    @property
    def may_be_in_code(self) -> bool:
        """Whether code has a mention, or the search stopped too early to tell."""
        return self._is_partial or bool(self.by_kind["code"])

    @property
    def gaps(self) -> list[str]:
        """The lines that tell of code which was not searched."""
        return self._scope.notes() + [_PARTIAL] * self._is_partial

    def lines(self, server: str, kinds: Sequence[str] = tuple(_HEADINGS)) -> list[str]:
        """A heading for each kind of place that has mentions, with the first few."""
        lines = []
        for kind in kinds:
            rows = {(m.path, m.snapshot.rope.line_of(m.offset)): m for m in self.by_kind[kind]}
            if rows:
                lines.append(f"{_HEADINGS[kind].format(server=server)} ({len(rows):,}):")
                lines += map(self._line, list(rows.values())[: _MOST_LINES[kind]])
                more = len(rows) - _MOST_LINES[kind]
                lines += [f"  ... and {counted(more, 'more line')}."] * (more > 0)
        return lines + self.gaps

    def first_lines(self, most: int, apart_from: Set[str]) -> list[str]:
        """One line for each of the first few files that have a mention, those in code first."""
        firsts: dict[str, _Mention] = {}
        for mention in chain.from_iterable(self.by_kind.values()):
            if mention.path not in apart_from:
                firsts.setdefault(mention.path, mention)
        lines = [self._line(mention) for mention in list(firsts.values())[:most]]
        more = len(firsts) - most
        lines += [f"  ... and {counted(more, 'more file')}."] * (more > 0)
        return lines + [_PARTIAL] * self._is_partial

    def _line(self, mention: _Mention) -> str:
        place = f"  {self._scope.name(mention.path)}:"
        rope = mention.snapshot.rope
        if self._context.hidden is not None:  # it may have gained the name since the host was asked
            return f"{place}{rope.line_of(mention.offset) + 1}"
        return place + numbered_line(mention.snapshot, mention.offset)

    def _texts(self, words: Sequence[bytes], covered: Covered) -> Iterator[tuple[str, Snapshot]]:
        scope, paths = self._scope, set(covered)
        try:
            for word in words:
                pattern = Pattern(word.decode(errors="replace"))
                query = Query(self._context.workspace.pattern_workers, pattern, seconds=_SECONDS)
                scope.choose(None, None, query)
                found = islice(scope.counts(query), len(covered) + _MOST_FILES + 1)
                paths.update(path for path, _ in found)
        except TimeoutError, Refusal:
            self._is_partial = True
        scope.take_skipped(lambda reason, path: reason == "symlink" or not self._may_be_code(path))
        paths.update(self._ignored_code(words))
        others = sorted(
            paths - covered.keys(), key=lambda path: (not self._may_be_code(path), path)
        )
        self._is_partial |= len(others) > _MOST_FILES
        for path in sorted([*covered, *others[:_MOST_FILES]]):
            if path in covered:
                yield path, covered[path][0]
            elif file := scope.open(path):
                yield path, file.snapshot

    def _may_be_code(self, path: str) -> bool:
        if not path.endswith("/"):
            return path.endswith(self._extensions)
        name = os.path.basename(path[:-1])
        return not name.startswith(".") and name not in _TOOLS_FOLDERS

    def _ignored_code(self, words: Sequence[bytes]) -> set[str]:
        """The ignored source files with a mention. Local settings and generated code still run."""
        rules, mentions = self._context.caller.access.rules, dict[str, bool]()

        def is_searched(reason: str, path: str) -> bool:
            if reason == "ignored" and path[-1] != "/" and len(mentions) < _MOST_IGNORED_FILES:
                with suppress(Refusal, OSError, UnicodeError):
                    text = rules.read_from_disk(path)
                    mentions[path] = any(word_offsets(text, word) for word in words)
            return path in mentions

        return set(filter(mentions.get, self._scope.take_skipped(is_searched)))


def numbered_line(snapshot: Snapshot, offset: int) -> str:
    """The line at an offset as `12: text`, without its indentation and cut if it is long."""
    rope = snapshot.rope
    row = rope.line_of(offset)
    line = rope.lines(row, row + 1).rstrip()
    column = offset - rope.line_start(row) - (len(line) - len(line.lstrip()))
    return f"{row + 1}: {shortened(line.lstrip(), column, _LINE_BYTES)}"
