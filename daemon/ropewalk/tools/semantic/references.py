"""The `references` tool."""

from itertools import takewhile

from ropewalk.analysis import queries
from ropewalk.edits.request import References
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.page import Page
from ropewalk.tools.searching.scope import Scope
from ropewalk.tools.semantic.leftovers import Leftovers, numbered_line
from ropewalk.tools.semantic.naming import ask_about
from ropewalk.tools.wording import counted

_INSTEAD = "Use `search` with `word`, which finds the name as text."
_MOST_LINES = 200


def references(context: Context, request: References) -> Answer:
    """Lists a symbol's declaration and uses, and then the other code that has its name."""
    server, spot, findings = ask_about(context, request.target, queries.references, _INSTEAD)
    scope, page = Scope(context), Page(context)
    files = {p: found for p, found in findings.files.items() if context.caller.access.can_read(p)}
    covered = {path: (text, [each[:2] for each in spans]) for path, (text, spans) in files.items()}
    others = Leftovers(context, [spot.name], list(server.row.languages), covered)
    notes = [*others.lines(server.name, ["code"]), *context.take_notices()]
    if findings.elsewhere:
        more = counted(len(findings.elsewhere), "file")
        notes.append(f"(Also in {more} outside the project, protected or unreadable.)")
    if not findings.is_settled:
        notes.append(f"({server.name} was still indexing, so there may be more.)")
    page.spend("\n".join(notes))
    lines, paths = list[str](), list[str]()
    for path, (text, spans) in files.items():
        if len(lines) < _MOST_LINES:
            rows = {text.rope.line_of(start): start for start, _, _ in spans}
            lines += [scope.name(path), *(f"  {numbered_line(text, at)}" for at in rows.values())]
            paths.append(path)
    shown = list(takewhile(page.spend, lines[:_MOST_LINES]))
    if len(shown) < len(lines) or len(paths) < len(files):
        shown.append("(The rest are left out.)")
    total = counted(sum(len(spans) for _, spans in files.values()), "place")
    head = f"{spot.name.decode()} is declared or used in {total} in {counted(len(files), 'file')}:"
    return Answer(True, "\n".join([head, *shown, *notes]))
