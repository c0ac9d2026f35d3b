"""From the symbol that a call names to a server's findings about it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ropewalk.analysis.queries import Findings, OutdatedQuestionError, Spot
from ropewalk.analysis.servers.messages import ServerError
from ropewalk.analysis.servers.project import MOST_BYTES
from ropewalk.analysis.servers.server import Server
from ropewalk.analysis.servers.view import ServerView
from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import NameAt
from ropewalk.tools.context import Context
from ropewalk.tools.semantic.serving import answer_of, server_for
from ropewalk.tools.wording import first_few
from ropewalk_buffers import word_offsets
from ropewalk_symbols import Source, SymbolError

_MOST_ATTEMPTS = 3


class Answered(NamedTuple):
    """A server's findings about the name at a spot."""

    server: Server
    spot: Spot
    findings: Findings


def ask_about(
    context: Context,
    target: NameAt,
    query: Callable[[Server, ServerView, Spot], Findings],
    instead: str,
) -> Answered:
    """Refuses unless the findings include the spot. `instead` says what works without a server."""
    workspace, access = context.workspace, context.caller.access
    where = access.locate(target.path, writing=False)
    for _ in range(_MOST_ATTEMPTS):
        file = workspace.opener.open(context.caller.session, where).state
        if len(file.snapshot.rope) > MOST_BYTES:
            limit = f"{file.name} is over {MOST_BYTES >> 20} MB, too large for a language server."
            raise Refusal("too_large", f"{limit} {instead}")
        if not (server := server_for(workspace, access, file.path)):
            message = f"No language server is set up for {file.name}; see `ropewalk doctor`."
            raise Refusal("no_server", f"{message} {instead}")
        server.ask(ServerView.refresh)  # a cold one starts while the symbol is looked for
        spot, *twins = _spots(file, target)
        try:
            findings = _wait(server, spot, query)
        except OutdatedQuestionError:
            continue
        except ServerError as error:
            raise Refusal(
                "server_failed", f"{server.name} {error}".rstrip(".") + f". {instead}"
            ) from None
        spans = findings.files.get(file.path, (None, ()))[1]
        row = file.snapshot.rope.line_of(spot.offset)
        if not spans:
            message = f"{server.name} finds no symbol {target.symbol} of this project on this line."
            raise Refusal("not_found", f"{message} {instead}", file, [(row, row + 1)])
        if not all(any(a <= twin.offset < b for a, b, _ in spans) for twin in twins):
            raise Refusal(
                "ambiguous",
                f"Line {row + 1} of {file.name} has several symbols named {spot.name.decode()}. "
                "Name a line that has only one, or put what stands before it in `symbol`, as in "
                f"self.{spot.name.decode()}.",
                file,
                [(row, row + 1)],
            )
        return Answered(server, spot, findings)
    raise Refusal("busy", f"{where.name} kept changing. Try again.")


def _wait(
    server: Server, spot: Spot, query: Callable[[Server, ServerView, Spot], Findings]
) -> Findings:
    return answer_of(server, lambda view: query(server, view, spot), server.row.timeout_seconds)


def _spots(file: FileState, target: NameAt) -> list[Spot]:
    """The name of the declaration, or each place on the line that has the name in code."""
    snapshot, source = file.snapshot, Source(file.path, file.snapshot)
    rope = snapshot.rope
    if target.line is None:
        try:
            found = source.find(target.symbol, target.kind)
        except SymbolError as error:
            hint = "For any name, such as a local one, add the `line` that it is on."
            raise Refusal(error.code, f"{file.name}: {error} {hint}") from None
        name = rope.slice(found.name_start, found.name_end)
        offsets, spelled = [found.name_start], name
    else:
        spelled, start = target.symbol.encode(), rope.line_start(target.line - 1)
        line = rope.lines(target.line - 1, target.line)
        name = re.split(rb"\.|::|->", spelled)[-1]
        if name and not word_offsets(line, spelled):  # such as Outer.name where it is declared
            spelled = name
        offsets = [start + at for at in word_offsets(line, spelled)] if name else []
        in_code = zip(offsets, source.lexical_kinds(offsets), strict=True)
        offsets = [at for at, kind in in_code if kind == "code"] or offsets
    if not offsets or not name:
        rows = [rope.line_of(at) for at in word_offsets(bytes(rope), name)] if name else []
        lines = first_few([str(row + 1) for row in dict.fromkeys(rows)], 10)
        message = f"Line {target.line} of {file.name} does not have the name {target.symbol[:100]}."
        raise Refusal("not_found", message + f" Lines that do: {lines}." * bool(rows))
    last = re.split(rb"\.|::|->", name)[-1]
    return [Spot(file.path, snapshot, at + len(spelled) - len(last), last) for at in offsets]
