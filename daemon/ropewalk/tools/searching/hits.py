"""The `search` tool."""

import re
import time
from collections.abc import Sequence

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Pattern, Search
from ropewalk.edits.seen.events import TagShown, Viewed
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.page import Page
from ropewalk.tools.replies import Reply
from ropewalk.tools.searching.listing import list_files
from ropewalk.tools.searching.scope import Scope
from ropewalk.tools.wording import counted
from ropewalk.workspace.index.patterns import MOST_MATCHES
from ropewalk.workspace.index.search import MOST_HITS, Hit, Query
from ropewalk_buffers import LineSet

_SHOWN_BYTES = 240
_MOST_COUNTED = 100
_REGEX_SYNTAX = re.compile(r"[|^$*+?\[\\]|\{[0-9]")
_HINT_SECONDS = 1.0


def search(context: Context, request: Search) -> Reply:
    """Lists matching lines by file, and says what was not searched. Without a query, the files."""
    if not request.pattern.text:
        return list_files(context, request.path, request.glob)
    scope, results, timed_out = Scope(context), _Results(context, request), False
    try:
        query = Query(context.workspace.pattern_workers, request.pattern)
        scope.choose(request.path, request.glob, query)
        for path, count in scope.counts(query):
            results.add(scope, query, path, count)
            # A host is asked about each file that is counted, which takes milliseconds.
            if context.hidden is not None and results.is_full and results.files > MOST_HITS:
                results.has_uncounted = True
                break
    except TimeoutError:
        timed_out = True
    if not results.lines and (timed_out or scope.has_slow_ones):
        raise scope.timeout()
    notes = [*context.take_notices(), *scope.notes()]
    if timed_out or results.is_full:
        shown = counted(results.shown, "file" if request.files_only else "hit")
        stop = "The search timed out." if timed_out else f"Stopped at {shown}."
        notes.append(f"{stop} Narrow `query`, `path` or `glob` to see the rest.")
    elif not results.lines:
        notes += why_no_match(context, scope, request.pattern, request.glob)
    is_partial = timed_out or results.has_uncounted
    totals = f"{counted(results.matches, 'match', 'matches')} in {counted(results.files, 'file')}"
    form = "path (matches)" if request.files_only else "line [match_id] text"
    head = f"{'At least ' * is_partial}{totals}, as: {form}" if results.lines else "No matches."
    text = "\n".join([head, *results.lines, *(f"({note})" for note in notes)])
    return Reply(Answer(True, text), results.page.events)


def why_no_match(context: Context, scope: Scope, pattern: Pattern, glob: str | None) -> list[str]:
    """The likely cause, if there is one, of a pattern's matching nothing."""
    if glob and not scope.paths:
        is_anchored = "/" in glob and not glob.startswith(("**/", "!"))
        advice = " To match at any depth, start it with `**/`." * is_anchored
        advice += " Join several in braces: `{*.js,*.py}`." * ("," in glob and "{" not in glob)
        return [f"`glob` matches no file that can be searched.{advice}"]
    if pattern.regex or not _REGEX_SYNTAX.search(pattern.text):
        return []
    try:
        as_regex = pattern._replace(regex=True)
        query = Query(context.workspace.pattern_workers, as_regex, seconds=_HINT_SECONDS)
        # A pattern that matches an empty text, such as `a || b`, was hardly meant as a regex.
        if not next(query.counts([b"\n"])) and any(scope.counts(query)):
            return ["The query is literal text. It would match as a regex: pass `regex` true."]
    except Refusal, TimeoutError:
        pass
    return []


class _Results:
    """The lines of an answer until it is full, and the totals of all the files."""

    def __init__(self, context: Context, request: Search) -> None:
        self._context = context
        self._request = request
        self.page = Page(context)
        self.lines: list[str] = []
        self.shown = self.matches = self.files = 0
        self.is_full = self.has_uncounted = False

    def add(self, scope: Scope, query: Query, path: str, count: int) -> None:
        self.matches, self.files = self.matches + count, self.files + 1
        self.has_uncounted |= count == MOST_MATCHES + 1
        if self.is_full:
            return
        read_at = time.monotonic()
        if self._request.files_only:
            self._take([f"{scope.name(path)} ({count:,})"])
        elif file := scope.open(path):  # only a file that is shown enters the cache
            self._show(file, query.hits(bytes(file.snapshot.rope)), read_at)

    def _take(self, lines: list[str]) -> bool:
        self.is_full = self.shown == MOST_HITS or not self.page.spend("\n".join(lines))
        if not self.is_full:
            self.lines += lines
            self.shown += 1
        return not self.is_full

    def _show(self, file: FileState, hits: Sequence[Hit], read_at: float) -> None:
        rope, around = file.snapshot.rope, self._request.context
        tag = file.knowledge.tags.reserve(file.snapshot) if hits and self._context.tagged else None
        heading = [(f"[{file.name}#{tag}]" if tag else file.name) + " (unsaved)" * file.unsaved]
        whole, cut, reached = LineSet(), LineSet(), 0
        for index, hit in enumerate(hits):
            following = hits[index + 1].row if index + 1 < len(hits) else rope.line_count
            rows = range(max(hit.row - around, reached), min(hit.row + around + 1, following))
            texts = {row: rope.lines(row, row + 1).rstrip(b"\r\n") for row in rows}
            identity = self._context.workspace.matches.remember(file.path, hit)
            entries = [
                f"  {row + 1} [{identity}] {shortened(hit.line, hit.column)}{_count(hit)}"
                if row == hit.row
                else f"  {row + 1}- {shortened(text, 0)}"
                for row, text in texts.items()
            ]
            if not self._take([*heading, *entries]):
                break
            heading, reached = [], rows.stop
            cut = cut.plus((row, row + 1) for row in rows if len(texts[row]) > _SHOWN_BYTES)
            whole = whole.plus([(rows.start, rows.stop)])
        if whole:
            seen = list(whole.minus(cut))
            view = Viewed(file.snapshot, seen, list(cut), read_at)
            self.page.events.append(file.event(view))
            self.page.events += [file.event(TagShown(tag, file.snapshot, seen))] if tag else []


def _count(hit: Hit) -> str:
    if hit.matches >= _MOST_COUNTED:
        return f"  ({_MOST_COUNTED} or more matches)"
    return f"  ({hit.matches} matches)" if hit.matches > 1 else ""


def shortened(line: bytes, column: int, width: int = _SHOWN_BYTES) -> str:
    """A line, or if it is long the part of it around a column."""
    if len(line) <= width:
        return line.decode(errors="backslashreplace")
    start = max(min(column - width // 3, len(line) - width), 0)
    part = line[start : start + width].decode(errors="ignore")
    return "..." * bool(start) + part + "..." * (start + width < len(line))
