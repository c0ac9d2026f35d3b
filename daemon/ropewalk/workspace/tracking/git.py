"""Git's view of files, from `git` itself."""

import os
import re
import subprocess
import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import IO, NamedTuple, cast

from ropewalk.edits.content import MOST_FILE_BYTES
from ropewalk.history.commits.repository import HEAD, Blob
from ropewalk.history.timeline.transition import Provenance
from ropewalk.platform.files import file_status
from ropewalk.platform.paths import join_path
from ropewalk.workspace.disk.repositories import Checkout, checkouts, end_git, run_git, start_git
from ropewalk.workspace.lru import Lru

_MOST_COMMITS = 5000
_SECONDS = 30
_AMENDED = b"commit (amend):"
# The log's words for a commit of the work tree, unlike a clean merge, pick or rebase.
_COMMITTED_HERE = (
    b"commit:",
    _AMENDED,
    b"commit (initial):",
    b"commit (merge):",
    b"commit (cherry-pick):",
    b"rebase (continue):",
)
# Its words for a commit that was made of others. Those of a pull include its arguments.
_REWRITTEN = re.compile(
    rb"(?:commit|rebase|pull)(?:(?!: ).)* \((?:amend|pick|reword|edit|fixup|squash|continue)\):"
)
_SQUASHED = re.compile(rb"(?m)^commit ([0-9a-f]{40,})$")
# A position in the log of HEAD is its length, below a checksum of the bytes that end there.
_LENGTH_BITS = 32
_CHECKED_BYTES = 512
# What git has answered, where the question names all that the answer depends on.
_answers: Lru[tuple[object, ...], bytes] = Lru(entries=256, size=8 << 20)
_MOST_REMEMBERED_BYTES = 1 << 20


class _Move(NamedTuple):
    """An entry in the log of HEAD."""

    commit: str
    time: int
    action: bytes


def reflog_position(path: str) -> int | None:
    """Where the log of HEAD ends in a file's repository. Mostly it takes one `stat`."""
    checkout = _remembered_checkout(os.path.dirname(path))
    return _end_of(checkout.reflog) if checkout else None


class Repositories(ExitStack):
    """The repositories that one request looks at. Leaving the block ends their processes."""

    def __init__(self) -> None:
        super().__init__()
        self._by_folder: dict[str, Repository | None] = {}
        self._by_top: dict[str, Repository] = {}

    def of(self, path: str) -> Repository | None:
        """The repository that a file is in."""
        folder = os.path.dirname(path)
        if folder not in self._by_folder:
            checkout = next(checkouts(path), None)
            if checkout and checkout.top not in self._by_top:
                self._by_top[checkout.top] = Repository(checkout, self)
            self._by_folder[folder] = self._by_top[checkout.top] if checkout else None
        return self._by_folder[folder]


class Repository:
    """Implements history's `Git`. If git is missing or refuses, it has no commits."""

    def __init__(self, checkout: Checkout, cleanup: ExitStack) -> None:
        self.top = checkout.top
        self.reflog_position = _end_of(checkout.reflog)
        self._checkout = checkout
        self._cleanup = cleanup
        self._readers: dict[str, subprocess.Popen[bytes]] = {}
        self._is_stuck = False
        self._counts: dict[int | None, int | None] = {}
        self._made: dict[int, list[tuple[str, str]]] = {}
        self._converted: dict[str, bool] = {}
        self._renames: dict[str, dict[str, str]] = {}

    def has_moved_since(self, source: Provenance) -> bool:
        return source.reflog is None or source.reflog != self.reflog_position

    def head_when(self, source: Provenance) -> str | None:
        if not self.has_moved_since(source):
            return HEAD
        count = self._moves_since(source)
        return self._moves[count].commit if count < len(self._moves) else None

    def heads_since(self, source: Provenance) -> list[tuple[str, bool]]:
        """Where HEAD has gone, newest first, and whether by a commit of the work tree."""
        moves = self._moves[: self._moves_since(source)] if self.has_moved_since(source) else []
        return [(move.commit, move.action.startswith(_COMMITTED_HERE)) for move in moves]

    def commits_since(self, source: Provenance) -> Sequence[tuple[str, str]]:
        if not self.has_moved_since(source):
            return []
        if (count := self._moves_since(source)) not in self._made:
            self._made[count] = self._commits_of(self._moves[:count])
        return self._made[count]

    def head_before(self, commit: str) -> str:
        return self._amended.get(commit, f"{commit}^")

    def merging(self) -> str | None:
        return self._incoming

    def _commits_of(self, moves: list[_Move]) -> list[tuple[str, str]]:
        made = [move.commit for move in moves if move.action.startswith(_COMMITTED_HERE)]
        rewritten = [move.commit for move in moves if _REWRITTEN.match(move.action)]
        return [
            (commit, form)
            for commit in made
            for form in ([commit] if commit in self._ancestors else rewritten)
            if form in self._ancestors
        ]

    def blob(self, commit: str | None, paths: Sequence[str]) -> Blob | None:
        for path in paths if commit else ():
            name = path.removeprefix(f"{self.top}/")
            if name == path:
                continue
            if "\n" in name or name.endswith("\r"):  # which would end a request to `cat-file`
                fields = self._listed(commit or "", path)[2:0:-1]
            else:
                fields = self._describe(f"{commit}:{name}")
            if fields[1:2] == [b"blob"] and not fields[-1].endswith(b"missing"):
                return Blob(path, fields[0].decode())
        return None

    def read(self, blob: Blob) -> bytes:
        size = int((self._describe(blob.id)[2:] or [b"0"])[0])
        if not 0 < size <= MOST_FILE_BYTES:
            return b""
        return _remembered((blob.id,), lambda: self._ask("--batch", blob.id, size))

    def is_executable(self, commit: str, blob: Blob) -> bool:
        return self._listed(commit, blob.path)[:1] == [b"100755"]

    def is_converted(self, path: str) -> bool:
        if path not in self._converted:
            output = self._run("check-attr", "-z", "filter", "working-tree-encoding", "--", path)
            self._converted[path] = not set(output.split(b"\0")[2::3]) <= {b"unspecified", b"unset"}
        return self._converted[path]

    def renamed(self, path: str, since: Provenance) -> str | None:
        """Where a file went, if the index has it under another name than HEAD had it then."""
        if not (commit := self.head_when(since)):
            return None
        if commit not in self._renames:
            options = "--cached", "-M", "--diff-filter=R", "--name-status", "-z"
            fields = os.fsdecode(self._run("diff-index", *options, commit, "--")).split("\0")
            self._renames[commit] = dict(zip(fields[1::3], fields[2::3], strict=True))
        name = self._renames[commit].get(path.removeprefix(f"{self.top}/"))
        return name and f"{self.top}/{name}"

    @cached_property
    def _incoming(self) -> str | None:
        folder = self._checkout.git_folder
        if os.path.exists(join_path(folder, "MERGE_HEAD")):
            return "MERGE_HEAD"
        # A squash leaves no reference. Its message lists the commits, the newest first.
        with suppress(OSError), open(join_path(folder, "SQUASH_MSG"), "rb") as message:
            if named := _SQUASHED.search(message.read(_CHECKED_BYTES)):
                return named[1].decode()
        return None

    @cached_property
    def _moves(self) -> list[_Move]:
        """What HEAD did, newest first. Without a log of it, each commit counts as made here."""
        logged = self._log("-g", "--date=unix", "--format=%H%x00%gd%x00%gs")
        rows = logged or self._log("--format=%H%x00%ct%x00commit:")
        return [
            _Move(commit.decode(), int(when.strip(b"HEAD@{}")), action)
            for commit, when, action in rows
        ]

    @cached_property
    def _amended(self) -> dict[str, str]:
        """By the result of each amend, the commit that it replaced."""
        return {
            move.commit: earlier.commit
            for move, earlier in pairwise(self._moves)
            if move.action.startswith(_AMENDED) and move.commit != earlier.commit
        }

    @cached_property
    def _ancestors(self) -> set[str]:
        return {commit.decode() for (commit,) in self._log("--format=%H")}

    def _moves_since(self, source: Provenance) -> int:
        if source.reflog not in self._counts:
            self._counts[source.reflog] = _lines_after(self._checkout.reflog, source.reflog)
        if (count := self._counts[source.reflog]) is not None:
            return count
        # The log's times are in whole seconds, so they only serve where its length cannot.
        return sum(move.time >= int(source.time) for move in self._moves)

    def _log(self, *options: str) -> list[list[bytes]]:
        command = "log", "--no-show-signature", f"-{_MOST_COMMITS}", *options, HEAD, "--"
        question = self.top, self.reflog_position, *self._describe(HEAD), *options
        output = _remembered(question, lambda: self._run(*command))
        return [line.split(b"\0") for line in output.split(b"\n")[:-1]]

    def _listed(self, commit: str, path: str) -> list[bytes]:
        """A file's mode, type and id in a commit."""
        return self._run("ls-tree", "-z", commit, "--", path).partition(b"\t")[0].split()

    def _describe(self, name: str) -> list[bytes]:
        """An object's id, type and size."""
        return self._ask("--batch-check", name).split()

    def _ask(self, mode: str, name: str, size: int = 0) -> bytes:
        """From a running `git cat-file`, an object's header; given its size, its content."""
        try:
            if mode not in self._readers:
                self._readers[mode] = start_git(self.top, "cat-file", mode)
                self._cleanup.callback(end_git, self._readers[mode])
            reader = self._readers[mode]
            os.write(cast(IO[bytes], reader.stdin).fileno(), os.fsencode(name) + b"\n")
        except OSError:
            answer = b""
        else:
            answer = self._answer(reader, size)
        if self._is_stuck:
            raise TimeoutError(0, "git took too long", self.top)
        return answer

    def _answer(self, reader: subprocess.Popen[bytes], size: int) -> bytes:
        def give_up() -> None:
            self._is_stuck = True
            reader.kill()

        output, timer = cast(IO[bytes], reader.stdout), threading.Timer(_SECONDS, give_up)
        timer.start()
        try:
            header = output.readline()
            if not size:
                return header
            return output.read(size + 1)[:-1] if len(header.split()) == 3 else b""
        finally:
            timer.cancel()

    def _run(self, *arguments: str) -> bytes:
        return run_git(self.top, _SECONDS, *arguments) or b""


@lru_cache(maxsize=4096)
def _remembered_checkout(folder: str) -> Checkout | None:
    return next(checkouts(join_path(folder, "file")), None)


def _remembered(question: tuple[object, ...], ask: Callable[[], bytes]) -> bytes:
    if (answer := _answers.get(question)) is None:
        answer = ask()
        if 0 < len(answer) <= _MOST_REMEMBERED_BYTES:
            _answers.put(question, answer, len(answer))
    return answer


def _end_of(path: str) -> int | None:
    """The position of a log's end."""
    try:
        status = file_status(path)
        return _remembered_end(path, status.st_size, status.st_ctime_ns)
    except OSError:
        return None


@lru_cache(maxsize=256)
def _remembered_end(path: str, length: int, _changed: int) -> int:
    with open(path, "rb") as log:
        return _position(log, length)


def _position(log: IO[bytes], length: int) -> int:
    """Reads up to a length. Another log of that length gives another position."""
    start = log.seek(max(length - _CHECKED_BYTES, 0))
    return zlib.crc32(log.read(length - start)) >> 1 << _LENGTH_BITS | length


def _lines_after(path: str, position: int | None) -> int | None:
    """How many entries a log has gained; None if it is gone, or was rewritten as by `git gc`."""
    with suppress(OSError), open(path, "rb") as log:
        if position and _position(log, position % (1 << _LENGTH_BITS)) == position:
            return log.read().count(b"\n")
    return None
