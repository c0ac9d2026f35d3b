"""The package's entry point. Each question goes to a worker process, within limits."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from ropewalk_buffers import Change, Snapshot, Splice
from ropewalk_symbols.isolation.pool import WORKERS
from ropewalk_symbols.isolation.process import Question
from ropewalk_symbols.languages import language_of
from ropewalk_symbols.parsing.budgets import LARGEST_BYTES, MOST_CHECKED_BYTES
from ropewalk_symbols.values import (
    BlockExtent,
    Declaration,
    Needs,
    Replacement,
    SymbolError,
    SyntaxReport,
    UnreadableError,
)

_log = logging.getLogger(__name__)
# The CPU time that an edit has used to find its place in a snapshot. Its later steps get the rest.
_SPENT: WeakKeyDictionary[Snapshot, float] = WeakKeyDictionary()
# Fetching a large outline from its worker again would take longer than showing it.
_LAST_OUTLINE: dict[tuple[str, bool, int], list[Declaration]] = {}


def start_worker() -> None:
    """Starts a worker in the background, so that the first edit need not wait for one."""
    WORKERS.start()


class Source:
    """A snapshot, read in the language that its path implies. The path is never opened.

    With `scan_only`, declarations and blocks come from the scanner even where there is a grammar.
    """

    def __init__(self, path: str, snapshot: Snapshot, *, scan_only: bool = False) -> None:
        self._path = path
        self._snapshot = snapshot
        self._scan_only = scan_only

    def outline(self) -> list[Declaration]:
        """Every declaration, in document order; SymbolError if the text cannot be read."""
        key = self._path, self._scan_only, self._snapshot.serial
        if (found := _LAST_OUTLINE.get(key)) is None:
            found = self._ask_or_refuse("outline")
            _SPENT.pop(self._snapshot, 0)
            _LAST_OUTLINE.clear()
            _LAST_OUTLINE[key] = found
        return list(found)

    def find(self, selector: str, kind: str | None = None) -> Declaration:
        """The one declaration that a selector means; SymbolError otherwise."""
        found: Declaration = self._ask_or_refuse("find", selector, kind)
        return found

    def replace(self, declaration: Declaration, text: bytes) -> Replacement:
        """The splices that put `text` in a declaration's place; blank text deletes it.

        SymbolError if that would damage a neighbour, or the text is a slip.
        """
        spent = _SPENT.get(self._snapshot, 0)
        result: Replacement = self._ask_or_refuse("replace", declaration, text, spent=spent)
        return result

    def find_and_replace(
        self, selector: str, kind: str | None, text: bytes
    ) -> tuple[Declaration, Replacement]:
        """`find` and then `replace`, in one round trip to the worker."""
        declaration, replacement = self._ask_or_refuse("find_and_replace", selector, kind, text)
        return declaration, replacement

    def extract(self, declaration: Declaration) -> tuple[bytes, Replacement]:
        """A declaration's lines, fit for the top level of another file, and their removal."""
        text, removal = self._ask_or_refuse("extract", declaration)
        return text, removal

    def addition(self, kind: str, text: bytes) -> Splice:
        """The splice, with LF endings, that adds extracted lines after the usual blank ones."""
        splice: Splice = self._ask_or_refuse("addition", kind, text)
        return splice

    @property
    def members_need_type(self) -> bool:
        """Whether the language has no methods or fields at top level."""
        return language_of(self._path).members_need_type

    def member_addition(self, owner: Declaration, text: bytes) -> Splice | None:
        """As `addition`, at the end of a type or a namespace; None if it has no body in braces."""
        splice: Splice | None = self._ask_or_refuse("member_addition", owner, text)
        return splice

    def needs(self, declaration: Declaration, destination: Source) -> Needs:
        """What a declaration takes from this file that another does not have."""
        provided = destination._ask_or_refuse("provided")
        found: Needs = self._ask_or_refuse("needs", declaration, provided)
        return found

    def package_for(self, path: str) -> bytes:
        """Its package clause, if the file at another path is in the same language."""
        is_alike = language_of(self._path) is language_of(path)
        return bytes(self._ask_or_refuse("package_clause")) if is_alike else b""

    def block(self, line: int) -> BlockExtent:
        """The largest multi-line construct that begins on a line; SymbolError if there is none."""
        found: BlockExtent = self._ask_or_refuse("block", line)
        return found

    def enclosing(self, offsets: list[int]) -> list[str | None]:
        """The qualified name around each offset, where it can be told in a few milliseconds."""
        try:
            names: list[str | None] = self._answer(
                WORKERS.ask(self._question("enclosing", offsets))
            )
        except UnreadableError:
            return [None] * len(offsets)
        return names

    def lexical_kinds(self, offsets: list[int]) -> list[str]:
        """For each offset, `comment`, `string` or `code`, which it is also if that is unknown."""
        if not offsets:
            return []
        try:
            kinds: list[str] = self._answer(WORKERS.ask(self._question("lexical_kinds", offsets)))
        except UnreadableError:
            return ["code"] * len(offsets)
        return kinds

    def check(self, after: Snapshot, change: Change) -> SyntaxReport:
        """The syntax errors that `change`, which gives `after`, brings in, or why it is unknown."""
        return self.begin_check(after, change)()

    def begin_check(self, after: Snapshot, change: Change) -> Callable[[], SyntaxReport]:
        """Starts `check`, so that the caller can do other work meanwhile.

        The returned function waits for the report. It must be called, once, as a worker is
        reserved until then.
        """
        if not change or language_of(self._path).check == "none":
            return partial(SyntaxReport, [])
        if sum(len(splice.text) for splice in change) > 2 * MOST_CHECKED_BYTES:
            return partial(SyntaxReport, [], "the edit is too large to check")
        question = Question(
            self._path, self._snapshot, "check", ([*map(tuple, change)],), after, self._scan_only
        )
        try:
            return partial(self._report, WORKERS.ask(question, _SPENT.pop(self._snapshot, 0)))
        except UnreadableError as error:
            return partial(SyntaxReport, [], error.reason)

    def _report(self, pending: Callable[[], tuple[Any, float]]) -> SyntaxReport:
        try:
            report = SyntaxReport(self._answer(pending))
        except UnreadableError as error:
            return SyntaxReport([], error.reason)
        _SPENT.pop(self._snapshot, 0)
        return report

    def _ask_or_refuse(self, method: str, *arguments: object, spent: float = 0) -> Any:
        try:
            if len(self._snapshot.rope) > LARGEST_BYTES:
                raise UnreadableError("it is too large to parse")
            return self._answer(WORKERS.ask(self._question(method, *arguments), spent))
        except UnreadableError as error:
            raise SymbolError(
                error.code,
                f"The symbols and blocks of this file cannot be read, as {error.reason}. "
                "Use search, and edit it by text or by line numbers.",
            ) from None

    def _question(self, method: str, *arguments: object) -> Question:
        return Question(self._path, self._snapshot, method, arguments, scan_only=self._scan_only)

    def _answer(self, pending: Callable[[], tuple[Any, float]]) -> Any:
        """Waits for a worker's result, and raises it if it is an exception."""
        result, _SPENT[self._snapshot] = pending()
        if isinstance(result, RuntimeError):
            _log.error("%s", result)
            raise UnreadableError("an internal error occurred, which is in the log")
        if isinstance(result, Exception):
            _SPENT.pop(self._snapshot, 0)
            raise result
        return result
