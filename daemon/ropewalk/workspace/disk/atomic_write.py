"""Every write to the user's files: staged in a temporary file, then made in one step."""

import errno
import os
import stat
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial

from rapidfuzz.distance import Prefix
from xxhash import xxh64_hexdigest

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.files import (
    copy_metadata,
    entry_status,
    flush,
    inherit_metadata,
    keep_basics,
    open_file,
    remove,
    rename,
    replace,
    start_writeback,
    sync_folder,
)
from ropewalk.platform.paths import join_path
from ropewalk.platform.spelling import is_respelling
from ropewalk.platform.stamps import stamp
from ropewalk.workspace.background import run_later, run_soon
from ropewalk.workspace.disk.respelling import respell, restore_spelling
from ropewalk.workspace.disk.staging import PREFIX, StagingArea

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_PIECE = 1 << 20
# A rename fails like this onto a mount point, or in a folder that is closed to writing.
_RENAME_REFUSED = {errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS}

# The endings of a step's temporary files, in the order in which they are removed.
_PARTIAL_BACKUP = ".old~"
_BACKUP = ".old"  # the bytes of a file that is being rewritten in place
_CREATING = ".creating"  # an empty marker: the file is being created in place
_COPYING = ".copying"  # an empty marker: the file is a copy, made to move it across mounts
_NEW = ".new"  # the new bytes; as long as it exists, the step has not been taken
_ENDINGS = (_PARTIAL_BACKUP, _BACKUP, _CREATING, _COPYING, _NEW)


class AtomicWrite:
    """One step's write to `path`, which lands whole or can be taken back, even after a crash.

    The usual way is a rename. Where that would fail, or change the file's identity or owner, the
    file is written in place, with a backup. The names of the temporary files follow from the
    call's id and the step's position, so recovery finds them from the journal alone.
    """

    def __init__(
        self, area: StagingArea, call: str, position: int, path: str, source: str | None = None
    ) -> None:
        """For a move, `path` is the destination of `source`."""
        self._area = area
        self._path = path
        self._source = source
        self._name = f"{PREFIX}{xxh64_hexdigest(call.encode())}-{position}"
        self._stem = join_path(area.own_folder, self._name)
        self._in_place = False
        self._mode = 0o600
        self._link: str | None = None
        self._old_blocks: Iterable[bytes] | None = None
        # Whether the file is known to hold nothing of ours. After a crash that is never known.
        self._untouched = False
        self._markers: list[str] = []
        # The descriptors of temporary files that await their fsync, and the fsyncs under way.
        self._unflushed: list[int] = []
        self._flushes: list[Future[object]] = []

    @property
    def is_staged(self) -> bool:
        """Whether new content still waits in a temporary file, so the step was not taken."""
        return any(os.path.lexists(stem + _NEW) for stem in self._possible_stems())

    def stage_new(self, blocks: Iterable[bytes], mode: int, link: str | None) -> None:
        """Prepares a file, or a symlink to `link`, at a path that is free."""
        self._mode, self._link = mode, link
        if link is not None:
            return
        folder = os.path.dirname(self._path)
        if (chosen := self._area.folder_for(self._path)) == folder:
            self._stage(chosen, blocks, lambda _: True, mode)
        else:
            self._stage(chosen, blocks, partial(inherit_metadata, folder, mode))

    def stage_over(
        self, blocks: Iterable[bytes], old_blocks: Iterable[bytes], status: os.stat_result
    ) -> None:
        """Prepares new content for a file that exists."""
        self._old_blocks = old_blocks
        keeps_inode = status.st_nlink > 1 or self._area.wants_in_place(self._path)
        folder = None if keeps_inode else self._area.folder_for(self._path)
        self._stage(folder, blocks, partial(copy_metadata, self._path, status))

    def start_flush(self) -> None:
        """Has a thread bring what was staged to the disk, so that several files flush at once."""
        while self._unflushed:
            self._flushes.append(run_soon(partial(_sync_and_close, self._unflushed.pop())))

    def wait(self) -> None:
        """Returns once what was staged is safely on the disk."""
        while self._unflushed:
            _sync_and_close(self._unflushed.pop())
        while self._flushes:
            self._flushes.pop().result()

    def drain(self) -> None:
        """Gives up on what was staged. No work of a failed call may outlive the call."""
        while self._unflushed:
            with suppress(OSError):
                os.close(self._unflushed.pop())
        wait(self._flushes)

    def commit(self, verify: Callable[[], None]) -> None:
        """Puts the staged content at the path. `verify` runs just before, and may raise."""
        verify()
        if self._link is not None:
            os.symlink(self._link, self._path)
            return
        if not self._in_place:
            try:
                self._rename(verify)
                return
            except OSError as error:
                if error.errno not in _RENAME_REFUSED:
                    raise
            self._prepare_in_place()
            verify()
        data, creates = _read(self._stem + _NEW), self._old_blocks is None
        descriptor = open_file(self._path, _NEW_FILE if creates else os.O_WRONLY, self._mode)
        self._untouched = False
        _overwrite_and_close(descriptor, data)
        os.unlink(self._stem + _NEW)

    def move(self, verify: Callable[[], None]) -> None:
        """Moves the source to the path. Across mounts it copies and deletes, as `mv` does."""
        assert self._source
        verify()
        if is_respelling(self._source, self._path):
            respell(self._source, self._path, self._name)
            return
        try:
            rename(self._source, self._path)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            self._move_by_copy(self._source, verify)

    def finish(self) -> None:
        """Removes the backup or the markers of a step that is complete."""
        while self._markers:
            os.unlink(self._markers.pop())

    def abort(self) -> None:
        """Takes back a write that was cut short, and removes the temporary files."""
        if self._source:
            restore_spelling(self._source, self._path, self._name)
        stems = self._possible_stems()
        for stem in () if self._untouched else stems:
            self._restore(stem)
        for leftover in (stem + ending for stem in stems for ending in _ENDINGS):
            # A path that cannot be looked up (too long, say) cannot have been made either.
            if os.path.lexists(leftover):
                os.unlink(leftover)

    def _possible_stems(self) -> list[str]:
        return [join_path(each, self._name) for each in self._area.possible_folders(self._path)]

    def _stage(
        self,
        folder: str | None,
        blocks: Iterable[bytes],
        set_metadata: Callable[[int], bool],
        mode: int = 0o600,
    ) -> None:
        """Writes the new bytes. Without a folder to rename from, the write will be in place."""
        self._stem = join_path(folder or self._area.own_folder, self._name)
        finish = set_metadata if folder else lambda _: False
        if not self._write(self._stem + _NEW, blocks, finish, mode):
            self._prepare_in_place()

    def _prepare_in_place(self) -> None:
        """Makes durable all that recovery needs if the write stops half way."""
        self._in_place = self._untouched = True
        if self._old_blocks is None:
            self._mark(_CREATING)
            return
        self._write(self._stem + _PARTIAL_BACKUP, self._old_blocks)
        self.wait()
        rename(self._stem + _PARTIAL_BACKUP, self._stem + _BACKUP)
        self._make_durable(self._stem + _BACKUP)

    def _mark(self, ending: str) -> None:
        self._write(self._stem + ending, [])
        self.wait()
        self._make_durable(self._stem + ending)

    def _make_durable(self, marker: str) -> None:
        self._markers.append(marker)
        sync_folder(os.path.dirname(marker))
        self._area.sync_journal()  # only the pending record leads recovery to the marker

    def _rename(self, verify: Callable[[], None]) -> None:
        if self._old_blocks is None:
            rename(self._stem + _NEW, self._path)
        else:
            replace(self._stem + _NEW, self._path, verify, run_later)

    def _move_by_copy(self, source: str, verify: Callable[[], None]) -> None:
        status = entry_status(source)
        self._mode = stat.S_IMODE(status.st_mode) & 0o777

        def set_metadata(descriptor: int) -> bool:
            # Like `mv`, keep what can be kept.
            keep_basics(descriptor, status, mode=not copy_metadata(source, status, descriptor))
            return True

        self._mark(_COPYING)
        if stat.S_ISLNK(status.st_mode):
            self._link = os.readlink(source)
        else:
            self._stage(self._area.folder_for(self._path), [_read(source)], set_metadata)
        self.wait()
        self.commit(verify)
        if self._in_place:
            with open(
                open_file(
                    self._path, os.O_WRONLY if status.st_mode & stat.S_IWUSR else os.O_RDONLY
                ),
                "rb",
            ) as copy:
                set_metadata(copy.fileno())
        sync_folder(os.path.dirname(self._path))

        def verify_source() -> None:
            if stamp(entry_status(source)) != stamp(status):
                os.unlink(self._path)
                raise Refusal("busy", f"{source} changed while it was being moved. Try again.")

        verify_source()
        remove(source, verify_source)

    def _restore(self, stem: str) -> None:
        """Undoes a write in place or a copy, unless someone else has changed the file since."""
        path, source = self._path, self._source
        if os.path.exists(stem + _NEW) and os.path.isfile(path):
            if os.path.exists(stem + _BACKUP):
                old, new, now = _read(stem + _BACKUP), _read(stem + _NEW), _read(path)
                written = int(Prefix.similarity(new, now))
                # Our own torn write is some new bytes, followed by the old ones.
                if now != old and now[written:] == old[written:]:
                    _overwrite_and_close(open_file(path, os.O_WRONLY), old)
            elif os.path.exists(stem + _CREATING) and _read(stem + _NEW).startswith(_read(path)):
                os.unlink(path)
        if source and os.path.exists(stem + _COPYING) and _are_copies(source, path):
            os.unlink(path)

    def _write(
        self,
        path: str,
        blocks: Iterable[bytes],
        finish: Callable[[int], bool] = lambda _: True,
        mode: int = 0o600,
    ) -> bool:
        """Writes a temporary file, for `wait` to flush, and returns what `finish` said of it."""
        descriptor = open_file(path, _NEW_FILE, mode)
        try:
            _write_all(descriptor, blocks)
            finished = finish(descriptor)
        except BaseException:
            os.close(descriptor)
            raise
        self._unflushed.append(descriptor)
        return finished


def _are_copies(first: str, second: str) -> bool:
    if os.path.islink(first) and os.path.islink(second):
        return os.readlink(first) == os.readlink(second)
    both_files = os.path.isfile(first) and os.path.isfile(second)
    return both_files and not os.path.samefile(first, second) and _read(first) == _read(second)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _sync_and_close(descriptor: int) -> None:
    try:
        flush(descriptor)
    finally:
        os.close(descriptor)


def _overwrite_and_close(descriptor: int, data: bytes) -> None:
    try:
        _write_all(descriptor, [data])
        os.ftruncate(descriptor, len(data))
        flush(descriptor)
    finally:
        os.close(descriptor)


def _write_all(descriptor: int, blocks: Iterable[bytes]) -> None:
    offset = 0
    for block in blocks:
        rest = memoryview(block)
        while rest:
            written = os.write(descriptor, rest[:_PIECE])
            if written == _PIECE:
                start_writeback(descriptor, offset, written)
            rest, offset = rest[written:], offset + written
