"""The edits to importers that go with a move, and what is said of those that it leaves."""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from ropewalk.analysis import queries
from ropewalk.analysis.errors.checks import MOST_CHECKED_FILES, Baseline
from ropewalk.analysis.queries import Findings
from ropewalk.analysis.servers.messages import ServerError
from ropewalk.analysis.servers.server import Server
from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.refactors.server_edits import places_of, plan_of
from ropewalk.tools.refactors.trees import Tree
from ropewalk.tools.semantic.leftovers import Leftovers
from ropewalk.tools.semantic.new_errors import NewErrors
from ropewalk.tools.semantic.serving import answer_of, server_for
from ropewalk.tools.wording import counted, first_few
from ropewalk.workspace.access import Location

# A move waits this long for its servers' edits, and as long again to say what it broke.
_SECONDS = 10.0
_MOST_LISTED = 10
_INSIDE_WORD = re.compile(rb"\w\w")


class Imports:
    """Asks the servers of the files that move. One that fails does not stop the move."""

    def __init__(self, context: Context, tree: Tree, destination: str) -> None:
        self._context = context
        self._tree = tree
        self._findings = Findings({}, [], True)
        self._failures: list[str] = []
        self._answering: set[Server] = set()
        self._baselines: dict[Server, Baseline] = {}
        self.places: dict[str, Location] = {}
        self._servers: dict[Server, str] = {}
        for path, place in tree.files.items():
            server = server_for(context.workspace, context.caller.access, path)
            if server and path == place.path:
                self._servers.setdefault(server, path)
        for server, inside in self._servers.items():
            self._ask(server, destination, inside)

    def take_baselines(self, moved: Mapping[str, str]) -> None:
        """Notes the errors that there are before the files go to their new paths."""
        deadline = time.monotonic() + _SECONDS / 2
        for server in self._answering:
            kinds = tuple(server.row.languages)
            moves = {path: moved[path] for path in self._tree.files if path.endswith(kinds)}
            if len(moves) <= MOST_CHECKED_FILES:
                edited = [path for path in self.places if path.endswith(kinds)]
                baseline = self._baselines[server] = Baseline(moves, edited)
                with suppress(ServerError):
                    answer_of(server, partial(baseline.take, deadline=deadline), _SECONDS / 2)

    def plan(self, files: Mapping[str, FileState]) -> Plan:
        """The rewrites, which come before the moves. They are mechanical, so need no guard."""
        return plan_of(self._findings, files, guarded=False)

    def summary(self, *, preview: bool) -> list[str]:
        """What is done about the imports."""
        names = [place.name for place in self.places.values()]
        verb = "Would update" if preview else "Updated"
        done = f"{verb} imports in {counted(len(names), 'file')}: {first_few(names, _MOST_LISTED)}."
        return [done] * bool(names)

    def report(self, answer: Answer) -> None:
        """Adds what the move has left undone to its answer."""
        context, lines = self._context, list(self._failures)
        if not self._servers or not answer.ok:
            return
        if context.preview:
            if context.hidden is not None:
                self._leftovers()  # so that the host is asked about their files
            return
        if context.landed and self._answering:
            found = NewErrors(
                context.workspace, context.caller.session, context.caller.access, patience=_SECONDS
            )
            found.check(context.take_landed(), renaming=True, baselines=self._baselines)
            answer.text = "\n".join([*found.lines(answer), answer.text])
            if not lines and found.has_broken:
                lines.append(
                    f"The move is incomplete: {self._names()} could not mend all its uses."
                )
            lines += ["Not every file that may import it was checked."] * (not found.is_complete)
        lines += self._leftovers() if answer.operation else []
        answer.text = "\n".join([answer.text, *lines])

    def _names(self) -> str:
        return " and ".join(server.name for server in self._servers)

    def _ask(self, server: Server, destination: str, inside: str) -> None:
        source = self._tree.top.entry
        try:
            findings = answer_of(
                server,
                lambda view: queries.importers(server, view, source, destination, inside),
                min(_SECONDS, server.row.timeout_seconds),
            )
            self._answering.add(server)
            _check_whole_words(findings)
            self.places |= places_of(self._context, server.name, findings)
        except queries.UnableError as error:
            self._answering.add(server)
            self._failures.append(f"Imports were not updated: {server.name} {error}.")
        except ServerError as error:
            self._failures.append(f"Imports were not updated: {server.name} {error}.")
        except Refusal as refusal:
            self._failures.append(f"Imports were not updated: {refusal}")
        else:
            self._findings.files.update(findings.files)
            if not findings.is_settled:
                self._failures.append(
                    f"{server.name} was still indexing, and may have missed some."
                )

    def _leftovers(self) -> list[str]:
        """Strings, settings and docs name a module by a path, of which the last two parts tell."""
        tree = self._tree
        name = tree.top.name if tree.folders else os.path.splitext(tree.top.name)[0]
        parts = name.split("/")[-2:]
        if len(parts) < 2:
            return []
        extensions = [each for server in self._servers for each in server.row.languages]
        words = [os.fsencode(separator.join(parts)) for separator in "./"]
        left = Leftovers(self._context, words, extensions, {})
        return ["The old path is left:"] * (not left.is_empty) + left.lines(self._names())


def users_left(context: Context, name: str, origin: str, destination: str) -> list[str]:
    """The other files that name a declaration which has moved, each by its first such line."""
    suffixes = [os.path.splitext(path)[1] for path in (origin, destination)]
    left = Leftovers(context, [name.encode(errors="replace")], suffixes, {})
    lines = left.first_lines(_MOST_LISTED, {origin, destination})
    return [f"Other files that name `{name}`, and may need mending:", *lines] if lines else []


def _check_whole_words(findings: Findings) -> None:
    """Edits that were meant for another text would cut into words."""
    for text, splices in findings.files.values():
        edges = [edge for splice in splices for edge in splice[:2] if edge]
        if any(_INSIDE_WORD.match(text.rope.slice(edge - 1, edge + 1)) for edge in edges):
            raise ServerError("answered with edits that do not fit the text")
