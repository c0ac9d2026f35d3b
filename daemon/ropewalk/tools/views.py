"""Showing a file, or its outline."""

import os
import time

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import rows_of
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import LineRange, Match, Outline, Symbol, Text, View
from ropewalk.edits.resolve.endings import Endings
from ropewalk.edits.resolve.matching import find_symbol, find_unique
from ropewalk.edits.seen.events import NumbersShown, Replaced, Viewed
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.page import MOST_LINES, Page
from ropewalk.tools.replies import Reply
from ropewalk.tools.searching.listing import list_files
from ropewalk.tools.semantic.serving import warm_up
from ropewalk.workspace.index.search import row_now
from ropewalk_buffers import BEYOND, UTF8, canonical_encoding, is_all_crlf
from ropewalk_symbols import Declaration, Source, SymbolError

_CONTEXT_LINES = 20
_MOST_DEPTHS = 32  # levels of nesting that an outline lists


def view(context: Context, request: View) -> Reply:
    """Shows lines of a file, or lists a folder."""
    workspace, session = context.workspace, context.caller.session
    path = (
        workspace.matches.recall(request.target.id)[0]
        if isinstance(request.target, Match)
        else request.path
    )
    where, encoding = context.caller.access.locate(path, writing=False), _encoding(request)
    if isinstance(request.target, LineRange) and os.path.isdir(where.path):
        return list_files(context, path)
    read_at, opened = time.monotonic(), workspace.opener.open(session, where, encoding=encoding)
    file, rope = opened.state, opened.state.snapshot.rope
    first, end, focus = _rows(context, file, request)
    page = Page(context, whitespace=request.show_whitespace)
    if encoding and not context.preview:
        known, earlier = file.knowledge.seen_text, session.encodings.get(file.path, UTF8)
        if known and encoding != earlier and not bytes(known.rope).isascii():
            page.events.append(file.event(Replaced(lost=True)))  # the bytes are another text now
        workspace.sessions.keep_encoding(session, file.path, encoding)
    excerpt = page.excerpt(rope, [(first, end)], focus=focus)
    past_end = [(end, BEYOND)] if end == rope.line_count and excerpt.resume is None else []
    numbered = [*excerpt.cut, *past_end]
    page.events.append(
        file.event(Viewed(file.snapshot, excerpt.seen, numbered, read_at, request.show_whitespace))
    )
    notes = [*context.take_notices(), *opened.notes, *_format_notes(context, file)]
    if excerpt.resume is not None:
        how = context.tool.how_to_read_on.format(line=excerpt.resume + 1)
        stopped = f"Stopped after line {excerpt.resume} of {rope.line_count}."
        notes.insert(0, f"{stopped} Go on with {how}.")
    elif end - first < rope.line_count and not context.tagged:
        notes.insert(0, f"The file has {rope.line_count} lines.")
    lines, answer = page.framed(file, excerpt, [f"({note})" for note in notes])
    warm_up(workspace, context.caller.access, file.path)
    return Reply(Answer(True, "\n".join(lines), files=[answer]), page.events)


def outline(context: Context, request: Outline) -> Reply:
    """Lists a file's declarations."""
    where = context.caller.access.locate(request.path, writing=False)
    if os.path.isdir(where.path):
        return list_files(context, request.path)
    opened = context.workspace.opener.open(context.caller.session, where)
    file, page = opened.state, Page(context)
    try:
        declarations = Source(file.path, file.snapshot).outline()
    except SymbolError as error:
        raise Refusal(error.code, f"{file.name}: {error}") from None
    notes = [*context.take_notices(), *opened.notes]
    if any(declaration.scanned for declaration in declarations):
        notes.append("Found by the lexical scanner, not by a parser.")
    listed = [each for each in _shallow_enough(context, declarations) if page.spend(_entry(each))]
    ends = {line for each in listed for line in (each.first_line, each.last_line)}
    shown = NumbersShown(file.snapshot, [(line - 1, line) for line in sorted(ends)])
    lines = [_entry(each) for each in listed]
    if left_out := len(declarations) - len(listed):
        notes.append(f"{left_out:,} more are left out. Use search to find one by name.")
    lines = lines or [f"{file.name} has no declarations that Ropewalk knows."]
    text = "\n".join([*lines, *(f"({note})" for note in notes)])
    return Reply(Answer(True, text), [file.event(shown)])


def _entry(found: Declaration) -> str:
    return f"{found.first_line}-{found.last_line} {found.kind} {found.qualified_name}"


def _shallow_enough(context: Context, declarations: list[Declaration]) -> list[Declaration]:
    """The declarations down to the depth at which those of the whole file fit in one answer."""
    depths = [each.depth for each in declarations]
    # Any depth beyond that of the shallowest `MOST_LINES` would give too many.
    for depth in sorted(set(sorted(depths)[:MOST_LINES]), reverse=True)[-_MOST_DEPTHS:] or [0]:
        kept = [each for each, own in zip(declarations, depths, strict=True) if own <= depth]
        if len(kept) <= MOST_LINES and Page(context).spend("\n".join(map(_entry, kept))):
            break
    return kept[: MOST_LINES + 1]


def _encoding(request: View) -> str | None:
    try:
        return canonical_encoding(request.encoding) if request.encoding else None
    except LookupError, ValueError:
        message = (
            f"Unknown encoding {request.encoding!r:.40}. Try cp1252, latin-1, cp932 or utf-16-le."
        )
        raise Refusal("bad_arguments", message) from None


def _rows(context: Context, file: FileState, request: View) -> tuple[int, int, int]:
    """The range of lines to show, and the offset to keep in sight if its line must be cut."""
    rope, target = file.snapshot.rope, request.target
    count = rope.line_count
    match target:
        case LineRange():
            if target.first > max(count, 1):
                raise Refusal(
                    "bad_range",
                    f"Line {target.first} is outside {file.name}, which has {count} lines.",
                )
            return target.first - 1, min(target.last or count, count), 0
        case Text():
            needle = Endings(rope, literal=context.literal_endings).quoted(target.needle)
            focus = find_unique(file, needle, "the anchor")
            first, end = rows_of(rope, focus, focus + len(needle))
        case Symbol():
            declaration = find_symbol(file, target)[1]
            focus, (first, end) = (
                declaration.start,
                rows_of(rope, declaration.lead, declaration.end),
            )
        case Match():
            hit = context.workspace.matches.recall(target.id)[1]
            first = row_now(rope, hit)
            focus, end = rope.line_start(first) + hit.column, first + 1
    before = _CONTEXT_LINES if request.context_before is None else request.context_before
    after = _CONTEXT_LINES if request.context_after is None else request.context_after
    return max(first - before, 0), min(end + after, count), focus


def _format_notes(context: Context, file: FileState) -> list[str]:
    rope, notes = file.snapshot.rope, []
    if not len(rope):
        notes.append("The file is empty.")
    if not file.text.decodable:
        notes.append(
            f"Bytes that are not {file.text.format.encoding} are shown as \\xNN. Pass `encoding` "
            f"to {context.dialect.read.name} to see and edit them as text."
        )
    if rope.crlfs and not is_all_crlf(rope):
        notes.append("Line endings are mixed, so quoted text needs the CR of each CRLF line.")
    if rope.lone_crs:
        notes.append("The file has CRs without an LF. They end no line, and must be quoted as CR.")
    return notes
