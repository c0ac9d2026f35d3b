"""Telling what git put in a file while a command ran from what the command did itself."""

import stat
import time
from contextlib import suppress
from functools import cached_property, lru_cache

from msgspec import Struct

from ropewalk.history.timeline.transition import Provenance
from ropewalk.platform.paths import join_path
from ropewalk.workspace.commands.command_text import CommandText
from ropewalk.workspace.disk.paths import status_of
from ropewalk.workspace.disk.repositories import Checkout, checkouts, run_git
from ropewalk.workspace.index.tree import stamp_of
from ropewalk.workspace.tracking.git import Repository, reflog_position
from ropewalk_buffers import similarity

_GIT_SECONDS = 30
_WAIT_SECONDS = 1.0
_CONFLICT = b"<<<<<<< "


class GitMark(Struct, frozen=True, array_like=True):
    """The state of a repository, which differs after any checkout, stash, pull or commit."""

    reflog: int | None = None
    index: int = 0
    stashes: tuple[str, ...] = ()


def mark_of(top: str) -> GitMark:
    """The state of the repository at a folder. It runs git only if the stashes have changed."""
    if not (checkout := next(checkouts(join_path(top, "file")), None)):
        return GitMark()
    common = checkout.git_folder
    with suppress(OSError), open(join_path(common, "commondir")) as file:  # a linked work tree
        common = join_path(common, file.read().strip())
    index, stashes = (
        stamp_of(status) if (status := status_of(path)) else 0
        for path in (f"{checkout.git_folder}/index", f"{common}/logs/refs/stash")
    )
    position = reflog_position(join_path(top, "file"))
    return GitMark(position, index, _stashes(top, stashes) if stashes else ())


@lru_cache(maxsize=64)
def _stashes(top: str, _stamp: int) -> tuple[str, ...]:
    listed = run_git(top, _GIT_SECONDS, "rev-list", "-g", "-20", "refs/stash")
    return tuple((listed or b"").decode().split())


def wait_for_git(checkout: Checkout) -> None:
    """Waits a moment for a checkout under way, which writes the files before it says so."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while (lock := status_of(f"{checkout.git_folder}/index.lock")) and time.monotonic() < deadline:
        if time.time() - lock.st_mtime > _GIT_SECONDS:  # a git that crashed left it
            return
        time.sleep(0.05)


class GitChanges:
    """What happened in a repository since a command began. A missing file's bytes are None."""

    def __init__(self, git: Repository, then: GitMark, began: float, text: CommandText) -> None:
        self._git = git
        self._then = then
        self._now = mark_of(git.top)
        self._since = Provenance("", began, reflog=then.reflog)
        self._text = text

    @property
    def happened(self) -> bool:
        """Whether git did anything."""
        return self._now != self._then

    @property
    def reflog(self) -> int | None:
        """Where in the log of HEAD the command's changes stand: before any commit that it made."""
        has_committed = self.happened and any(made for _, made in self._moves)
        return self._then.reflog if has_committed else self._now.reflog

    def switched(self, path: str) -> bool:
        """Whether HEAD went to a commit in which the file is another."""
        blobs = {self._git.blob(commit, [path]) for commit in (self._start, *self._switches)}
        return bool(self._switches) and len(blobs) > 1

    def explains(
        self, path: str, before: bytes | None, after: bytes | None, mode: int, *, is_named: bool
    ) -> bool:
        """Whether git left a file as it is. `mode` is its new mode, if that has changed."""
        if _CONFLICT in (after or b"") and _CONFLICT not in (before or b"") and self._has_conflicts:
            return True
        if self._was_committed(path, after):
            return False
        if self._came_from_git(path, after, mode):
            return True
        if is_named:
            return False
        # Git may merge a stash into the text, or pass it through a filter. Then no blob equals it.
        if self._was_merged(path, before):
            return True
        if not self.switched(path) or _is_same(before, start := self._bytes(self._start, path)):
            return False
        return self._git.is_converted(path) or bool(
            (_lines(before) - _lines(start)) & _lines(after)
        )

    def _was_committed(self, path: str, after: bytes | None) -> bool:
        return any(
            made
            and _is_same(after, self._bytes(commit, path))
            and self._git.blob(commit, [path]) != self._git.blob(f"{commit}^", [path])
            for commit, made in self._moves
        )

    def _came_from_git(self, path: str, after: bytes | None, mode: int) -> bool:
        git, text = self._git, self._text
        # What is in the index is git's text, unless the command has put its own there.
        index_is_gits = text.checks_out and text.git_verbs.isdisjoint(("add", "mv", "rm"))
        if after is None:
            if index_is_gits and git.blob(self._start, [path]) and not git.blob(":0", [path]):
                return True
            was_switched_away = self.switched(path) and not git.blob(self._head, [path])
            return was_switched_away or any(self._has_removed(each, path) for each in self._stashes)
        sources = [self._head, *self._applied, *(f"{stash}^3" for stash in self._applied)]
        sources += [":0"] if index_is_gits else []
        for commit in sources:
            if (blob := git.blob(commit, [path])) and _is_same(after, git.read(blob)):
                return not mode or git.is_executable(commit or "", blob) == bool(
                    mode & stat.S_IXUSR
                )
        return False

    def _has_removed(self, stash: str, path: str) -> bool:
        """Whether making or applying a stash took a file away."""
        own, base, untracked = (self._git.blob(stash + end, [path]) for end in ("", "^", "^3"))
        if stash in self._then.stashes:
            return bool(base and not own)
        return bool(untracked or (own and not base))

    def _was_merged(self, path: str, before: bytes | None) -> bool:
        return any(
            self._git.blob(stash, [path]) != self._git.blob(f"{stash}^", [path])
            and (self.switched(path) or not _is_same(before, self._bytes(f"{stash}^", path)))
            for stash in self._applied
        )

    def base(self, path: str, before: bytes | None, after: bytes | None) -> bytes | None:
        """Of the texts that the file may have had when the command changed it, the closest."""
        if self._switches and not self._moves[0][1] and self._was_committed(path, after):
            return before  # git came after it
        head = _in_form_of(after, self._bytes(self._head, path))
        texts = [head] if self.switched(path) else [before]
        if head is not None and (self._text.checks_out or self._switches):
            texts.append(head)
        stashed = (self._bytes(stash + end, path) for stash in self._applied for end in ("", "^3"))
        texts += [_in_form_of(after, text) for text in stashed if text is not None]
        if len(set(texts)) == 1 or after is None:
            return texts[0]
        return max(texts, key=lambda text: -1 if text is None else similarity(text, after))

    def _bytes(self, commit: str | None, path: str) -> bytes | None:
        blob = self._git.blob(commit, [path])
        return self._git.read(blob) if blob else None

    @cached_property
    def _moves(self) -> list[tuple[str, bool]]:
        return self._git.heads_since(self._since)

    @cached_property
    def _switches(self) -> list[str]:
        return [commit for commit, made in self._moves if not made]

    @cached_property
    def _has_conflicts(self) -> bool:
        return bool(run_git(self._git.top, _GIT_SECONDS, "ls-files", "--unmerged"))

    @cached_property
    def _start(self) -> str | None:
        return self._git.head_when(self._since)

    @property
    def _head(self) -> str | None:
        """The last commit whose text git can have put in the work tree."""
        return self._switches[0] if self._switches else self._start

    @cached_property
    def _applied(self) -> list[str]:
        """The stashes that may have been applied."""
        dropped = [stash for stash in self._then.stashes if stash not in self._now.stashes]
        return dropped or list(self._then.stashes[:1] if "apply" in self._text.git_verbs else ())

    @property
    def _stashes(self) -> list[str]:
        """The stashes that may have been applied, and those that were made."""
        return [*self._applied, *(s for s in self._now.stashes if s not in self._then.stashes)]


def _in_form_of(like: bytes | None, blob: bytes | None) -> bytes | None:
    """A blob as git checks it out, if it converts line endings."""
    is_crlf = like and 0 < like.count(b"\r\n") == like.count(b"\n")
    return blob.replace(b"\n", b"\r\n") if blob and is_crlf and b"\r" not in blob else blob


def _is_same(text: bytes | None, blob: bytes | None) -> bool:
    return text in (blob, _in_form_of(text, blob))


def _lines(text: bytes | None) -> set[bytes]:
    return set((text or b"").splitlines())
