"""Renames, references and moves, asked so that each position in an answer is of a known text."""

import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ropewalk.analysis.python_moves import redirected, stand_in_for
from ropewalk.analysis.servers.messages import (
    Location,
    ServerError,
    TextEdit,
    WorkspaceEdit,
    one_line,
    parsed,
    path_of,
)
from ropewalk.analysis.servers.server import Server
from ropewalk.analysis.servers.view import ServerView
from ropewalk.platform.uris import uri_of
from ropewalk_buffers import Change, OverlapError, Snapshot, Splice

_MOST_ATTEMPTS = 5
_MOST_SHOWN = 300
# A server that may answer early is asked again after this pause, while it is this young.
_SETTLING_SECONDS = 2.0
_YOUNG_SECONDS = 60.0

_Edits = dict[str, list[TextEdit]]


class OutdatedQuestionError(Exception):
    """The file that a question is about has changed since."""


class UnableError(ServerError):
    """The server does not offer what was asked."""


class Spot(NamedTuple):
    """A name at an offset of one version of a file."""

    path: str
    snapshot: Snapshot
    offset: int
    name: bytes


class Findings(NamedTuple):
    """By file, a text and splices in it. The splices of references have no new text.

    `elsewhere` are the places of which there is no text, such as those outside the root. Unless it
    `is_settled`, the server was still indexing.
    """

    files: dict[str, tuple[Snapshot, Sequence[Splice]]]
    elsewhere: list[str]
    is_settled: bool


def references(server: Server, view: ServerView, spot: Spot) -> Findings:
    """Where a symbol is declared and used."""

    def read(result: Any) -> _Edits:
        found: _Edits = {}
        for each in parsed(result, list[Location] | None) or ():  # type: ignore[arg-type]
            found.setdefault(_place(each.uri), []).append(TextEdit(each.range, ""))
        return found

    _require(view, "find references", "referencesProvider")
    more = {"context": {"includeDeclaration": True}}
    return _about(server, view, spot, "textDocument/references", more, read)


def rename(server: Server, view: ServerView, spot: Spot, new_name: str) -> Findings:
    """The edits that rename a symbol."""
    _require(view, "rename", "renameProvider")
    more = {"newName": new_name}
    return _about(server, view, spot, "textDocument/rename", more, lambda r: _edits(view, r))


def importers(server: Server, view: ServerView, old: str, new: str, inside: str) -> Findings:
    """The edits that go with the move of a file or folder. `inside` is a file that moves."""
    _require(view, "update imports", "workspace", "fileOperations", "willRename")
    is_beyond = server.traits.moves_within_folders and os.path.dirname(old) != os.path.dirname(new)
    name = os.fsencode(os.path.splitext(os.path.basename(old))[0])
    stand_in = stand_in_for(old) if is_beyond else None

    def ask() -> _Edits:
        params = {"files": [{"oldUri": uri_of(old), "newUri": uri_of(stand_in or new)}]}
        return _edits(view, view.client.request("workspace/willRenameFiles", params))

    findings = _findings(server, view, {inside, *_mentioning(server, view, name)}, ask)
    if not stand_in:
        return findings
    files: dict[str, tuple[Snapshot, Sequence[Splice]]] = {
        path: (text, turned)
        for path, (text, splices) in findings.files.items()
        if (turned := redirected(path, text.rope, splices, old, new))
    }
    return findings._replace(files=files)


def _require(view: ServerView, ability: str, *capability: str) -> None:
    if not view.client.offers(*capability):
        raise UnableError(f"cannot {ability}")


def _about(
    server: Server,
    view: ServerView,
    spot: Spot,
    method: str,
    more: Mapping[str, object],
    read: Callable[[Any], _Edits],
) -> Findings:
    def ask() -> _Edits:
        text = view.texts[spot.path]
        if not text or text.fingerprint != spot.snapshot.fingerprint:
            raise OutdatedQuestionError
        line, character = view.client.positions.position(text.rope, spot.offset)
        position = {"line": line, "character": character}
        params = {"textDocument": {"uri": uri_of(spot.path)}, "position": position, **more}
        return read(view.client.request(method, params))

    return _findings(server, view, {spot.path, *_mentioning(server, view, spot.name)}, ask)


def _mentioning(server: Server, view: ServerView, word: bytes) -> list[str]:
    """The files to show a server that knows only those, and their projects."""
    if server.traits.searches_root:
        return []
    view.refresh()
    return sorted(view.project.mentioning(word))[:_MOST_SHOWN]


def _findings(
    server: Server, view: ServerView, shown: set[str], ask: Callable[[], _Edits]
) -> Findings:
    """Asks until neither the files in the answer nor the server's index changed meanwhile."""
    client, project, earlier = view.client, view.project, None
    deadline = time.monotonic() + server.row.timeout_seconds / 2
    for attempts_left in reversed(range(_MOST_ATTEMPTS)):
        view.refresh(shown)
        view.show({})
        _await_parsing(server, view, shown)
        is_settled = client.await_work(deadline - time.monotonic())
        begun, asked = client.works_begun, dict(view.texts)
        edits = ask()
        texts = {path: asked[path] if path in asked else project.text(path) for path in edits}
        # The server read these from the disk, perhaps as another text than ours.
        doubtful = {
            path
            for path, text in texts.items()
            if text and path not in asked and not project.is_plain(path)
        }
        events = view.refresh()
        shown |= doubtful
        if doubtful or any(
            not _is_same(view.texts[path], text) if path in view.texts else path in events
            for path, text in texts.items()
        ):
            continue
        is_settled = is_settled and client.works_begun == begun
        is_young = time.monotonic() - server.started < _YOUNG_SECONDS
        if server.traits.answers_early and is_young and _summary(edits) != earlier:
            is_settled, earlier = False, _summary(edits)
            time.sleep(_SETTLING_SECONDS * bool(attempts_left))
        if is_settled or not attempts_left or time.monotonic() > deadline:
            files = {p: (t, _splices(view, t, edits[p])) for p, t in sorted(texts.items()) if t}
            return Findings(files, sorted(texts.keys() - files.keys()), is_settled)
    raise ServerError("could not answer, as the files kept changing")


def _await_parsing(server: Server, view: ServerView, paths: Collection[str]) -> None:
    """A server that publishes diagnostics knows a file's symbols once it has done so."""
    if not server.traits.answers_early and not view.client.offers("diagnosticProvider"):
        for path in paths:
            view.errors(path, {})


def _edits(view: ServerView, result: Any) -> _Edits:
    edit, found = parsed({} if result is None else result, WorkspaceEdit), _Edits()
    given = list((edit.changes or {}).items()) if edit.document_changes is None else []
    for change in edit.document_changes or ():
        if not (document := change.text_document):
            raise ServerError("would also create, move or delete files")
        known = view.client.documents.get(path_of(document.uri))
        if known and document.version not in (None, known.version):
            raise ServerError("answered for an old version of a file")
        given.append((document.uri, change.edits))
    for uri, edits in given:
        if edits:
            found.setdefault(_place(uri), []).extend(edits)
    return found


def _splices(view: ServerView, text: Snapshot, edits: list[TextEdit]) -> Sequence[Splice]:
    positions, rope = view.client.positions, text.rope
    if any(edit.range.start.line > rope.newlines + rope.lone_crs + 1 for edit in edits):
        raise ServerError("answered with a place past the end of a file")
    try:
        spans = [Splice(*e.range.offsets(positions, rope), e.new_text.encode()) for e in edits]
        return Change(dict.fromkeys(spans)).splices
    except OverlapError, UnicodeError:
        raise ServerError("answered with edits that overlap, or are no text") from None


def _place(uri: str) -> str:
    return path_of(uri) or one_line(uri)


def _is_same(one: Snapshot | None, other: Snapshot | None) -> bool:
    return (one and one.fingerprint) == (other and other.fingerprint)


def _summary(edits: _Edits) -> dict[str, int]:
    return {path: len(each) for path, each in edits.items()}
