"""The `search` tool."""

import os
from collections.abc import Iterator

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Search
from ropewalk.edits.seen.events import FileEvent, NumbersShown
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.page import Page
from ropewalk.tools.replies import Reply
from ropewalk.workspace.access import Location, is_within
from ropewalk.workspace.disk.cache import read_for_search
from ropewalk.workspace.index.search import SECONDS, Hit, Query
from ropewalk.workspace.index.walking import glob_filter, similar_paths, walk_files

_MOST_HITS = 200
_SHOWN_BYTES = 240


def search(context: Context, request: Search) -> Reply:
    """Lists matching lines by file."""
    query, page = Query(request.query, is_regex=request.regex), Page(context)
    lines: list[str] = []
    stop = ""
    try:
        for count, (entry, shown) in enumerate(_entries(context, request, query)):
            if count == _MOST_HITS or not page.spend(entry):
                stop = f"Stopped at {count} hits."
                break
            lines.append(entry)
            page.events.append(shown)
    except TimeoutError:
        stop = f"The search timed out after {SECONDS:.0f} seconds."
        if not lines:
            advice = "Simplify the regex, or narrow `path` or `glob`."
            raise Refusal("timeout", f"{stop} {advice}") from None
    notes = context.take_notices()
    notes += [f"{stop} Narrow `query`, `path` or `glob` to see the rest."] if stop else []
    head = "Hits, as: line [match_id] text" if lines else "No matches."
    text = "\n".join([head, *lines, *(f"({note})" for note in notes)])
    return Reply(Answer(True, text), page.events)


def _entries(context: Context, request: Search, query: Query) -> Iterator[tuple[str, FileEvent]]:
    """A line for each hit, and what it shows; a file's first has the file's name above it."""
    access, matches = context.caller.access, context.workspace.matches
    spelled = [request.path] if request.path else [*access.roots] or ["."]
    places = [access.locate(path, writing=False) for path in spelled]
    for path in _files(context, request, places, query):
        if file := _open_if_of_interest(context, path, query):
            heading = file.name + (" (unsaved)\n" if file.unsaved else "\n")
            for hit in query.hits(bytes(file.snapshot.rope)):
                entry = f"{heading}  {hit.row + 1} [{matches.remember(path, hit)}] {_shown(hit)}"
                yield entry, file.event(NumbersShown(file.snapshot, [(hit.row, hit.row + 1)]))
                heading = ""
        query.check_time()
    query.check_time()


def _files(
    context: Context, request: Search, places: list[Location], query: Query
) -> Iterator[str]:
    access, buffers = context.caller.access, context.workspace.buffers.all()
    wanted = glob_filter(request.glob) if request.glob else None
    found: set[str] = set()
    for place in places:
        unwritten = [
            b.path for b in buffers if is_within(b.path, place.path) and not os.path.lexists(b.path)
        ]
        if os.path.isdir(place.path):
            paths = [*walk_files(place.path, query.seconds_left), *unwritten]
        elif unwritten or os.path.lexists(place.path):
            _ = context.workspace.opener.open(context.caller.session, place).state.text
            paths = [place.path]
        else:
            near = ", ".join(similar_paths(access, place.name))
            raise Refusal(
                "file_not_found", f"{place.name} does not exist." + (near and f" Similar: {near}.")
            )
        found.update(
            path
            for path in paths
            if not wanted or wanted(access.name(path), path.removeprefix(place.path + "/"))
        )
    return (path for path in sorted(found) if access.can_read(path))


def _open_if_of_interest(context: Context, path: str, query: Query) -> FileState | None:
    """None for a file that cannot be read as text, or that a quick look shows to have no hit."""
    workspace, session = context.workspace, context.caller.session
    is_plain = not workspace.buffers.of(path) and not workspace.buffers.orphan_of(path)
    is_plain = is_plain and path not in session.encodings
    try:
        if is_plain and not next(query.hits(read_for_search(path)), None):
            return None
        where = Location(context.caller.access.name(path), path, path)
        file = workspace.opener.open(session, where, syncing=False).state
    except Refusal as refusal:
        if refusal.code.startswith("editor"):
            session.notices.append(f"Not searched: {refusal}")
        return None
    except TimeoutError:
        raise
    except (OSError, UnicodeError):
        return None
    return file if file.content else None


def _shown(hit: Hit) -> str:
    if len(hit.line) <= _SHOWN_BYTES:
        return hit.line.decode(errors="backslashreplace")
    start = max(hit.column - _SHOWN_BYTES // 3, 0)
    return (
        "..." * bool(start) + hit.line[start : start + _SHOWN_BYTES].decode(errors="ignore") + "..."
    )
