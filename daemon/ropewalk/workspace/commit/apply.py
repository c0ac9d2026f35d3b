"""Taking a plan's steps, in buffers and on disk."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import batched

from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, SetMode, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.history.record import StepRecord, record
from ropewalk.platform.files import remove, sync_folder
from ropewalk.platform.spelling import is_respelling
from ropewalk.workspace.commit.buffer_edits import SaveStatus, save, send
from ropewalk.workspace.commit.locks import PathLocks
from ropewalk.workspace.disk import folders
from ropewalk.workspace.disk.atomic_write import AtomicWrite
from ropewalk.workspace.disk.cache import DiskCache, is_unchanged
from ropewalk.workspace.disk.paths import is_real
from ropewalk.workspace.disk.staging import StagingArea
from ropewalk.workspace.editors.editor import Buffer, Mirror
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.editors.routing import Route
from ropewalk.workspace.opening import OpenFile, OutdatedError

# Hard links and bind mounts give one file several paths, so path locks alone do not keep its
# writers apart. These are keyed by device and inode.
_INODE_LOCKS = PathLocks()
# Each holds a descriptor until then.
_FILES_A_FLUSH = 128


def atomic_write_of(area: StagingArea, call: str, position: int, step: StepRecord) -> AtomicWrite:
    """The write for one step of a call. Recovery builds the same one from the journal."""
    source = step.path if step.destination else None
    return AtomicWrite(area, call, position, step.destination or step.path, source)


def check_folder_is_real(path: str) -> None:
    """Refuses a located path if one of its folders has since been replaced by a symlink."""
    if not is_real(os.path.dirname(path)):
        raise Refusal("busy", f"A folder of {path} became a symlink during the call. Try again.")


class Applier:
    """One attempt at a plan. All is staged first, so that a failure rarely leaves a trace."""

    def __init__(
        self,
        plan: Plan,
        files: Mapping[str, OpenFile],
        routes: Sequence[Sequence[Route]],
        cache: DiskCache,
        buffers: OpenBuffers,
        area: StagingArea,
        call: str,
    ) -> None:
        self._steps = plan.steps
        self._files = files
        self._routes = routes
        self._cache = cache
        self._buffers = buffers
        self._confirmed: set[Buffer] = set()
        self.records = [_record(step) for step in plan.steps]
        self._writes = [
            atomic_write_of(area, call, position, each)
            for position, each in enumerate(self.records)
        ]
        # The positions of the steps that were taken.
        self.taken: list[int] = []
        # For steps that went to a buffer, the editor's own snapshot of the result.
        self.mirrors: dict[int, Mirror] = {}

    def stage(self, umask: int) -> None:
        """Writes the temporary files, and waits until they are on the disk."""
        on_disk = [position for position, routes in enumerate(self._routes) if not routes]
        # Files that are flushed together share the file system's commits.
        for batch in batched(on_disk, _FILES_A_FLUSH, strict=False):
            for position in batch:
                folders.make_folders(self.records[position].folders, umask)
                self._stage(self._steps[position], self._writes[position], umask)
            for position in batch[1:]:
                self._writes[position].start_flush()
            for position in batch:
                self._writes[position].wait()

    def take_steps(self, label: str) -> None:
        """Takes every step. If it raises, `taken` has those that need to be taken back."""
        steps = list(enumerate(self._steps))
        on_disk = [(position, step) for position, step in steps if not self._routes[position]]
        for position, step in steps:
            if isinstance(step, Rewrite):
                self._send(position, step, label)
        for position, step in on_disk:
            status = self._files[step.path].disk.status
            with _INODE_LOCKS.holding([f"{status.st_dev}:{status.st_ino}"] if status else []):
                self._take(position, step)
        if len(steps) > 1:  # otherwise a power cut could keep some renames and lose others
            records = [self.records[position] for position, _ in on_disk]
            paths = [path for each in records for path in (*each.paths, *each.folders)]
            for folder in {os.path.dirname(path) for path in paths}:
                sync_folder(folder)

    def abort(self) -> None:
        """Restores files that a failed attempt left half written, and removes what it staged."""
        for write in self._writes:
            write.drain()
        for write in self._writes:
            write.abort()

    def save_restored(self) -> None:
        """After a rollback, saves the buffers that were clean before the call and are as then."""
        for buffer in self._confirmed:
            file, mirror = self._files[buffer.path].state, buffer.mirror
            if (
                buffer.editor.has_plugin
                and not file.unsaved
                and mirror.snapshot.rope == file.snapshot.rope
            ):
                buffer.editor.save(buffer, mirror.version)

    def update_editors(self) -> dict[str, SaveStatus]:
        """Saves, reloads or redirects the changed files' buffers, and drops emptied folders."""
        statuses, emptied = {}, set[str]()
        leaving = {step.path for step in self._steps if isinstance(step, Move | Delete)}
        for position, step in enumerate(self._steps):
            file = self._files[step.path]
            if isinstance(step, Move | Delete):
                emptied.update(step.folders)
                folders.set_folders(step.new_folders if isinstance(step, Move) else {})
                for buffer in file.buffers if step.path == file.state.path else ():
                    buffer.editor.follow(
                        buffer, step.destination if isinstance(step, Move) else None
                    )
            elif file.buffers and isinstance(step, Rewrite | Create) and step.path not in leaving:
                mirror = self.mirrors.get(position)
                status = save(file, mirror, self._cache) if mirror else SaveStatus()
                statuses[step.path] = status
                for buffer in file.buffers if status.on_disk else ():
                    if buffer not in self._confirmed:
                        buffer.editor.reload(buffer)
        folders.remove_empty_folders(emptied)  # once, as each step of an undo names them all
        return statuses

    def _send(self, position: int, step: Rewrite, label: str) -> None:
        for route in self._routes[position]:
            self._buffers.hold(route.buffer)
            mirror = send(step, self._files[step.path], route, label)
            self._confirmed.add(route.buffer)
            if self.mirrors.setdefault(position, mirror) is mirror:
                self.taken.append(position)

    def _stage(self, step: Step, write: AtomicWrite, umask: int) -> None:
        if isinstance(step, Create):
            write.stage_new(step.after.blocks(), step.mode_under(umask), step.link)
        elif isinstance(step, Rewrite) and (status := self._files[step.path].disk.status):
            write.stage_over(step.after.blocks(), step.before.blocks(), status)

    def _take(self, position: int, step: Step) -> None:
        file, write = self._files[step.path], self._writes[position]
        verify = partial(self._verify_unchanged, step, file)
        match step:
            case Rewrite() | Create():
                write.commit(verify)
            case Move():
                write.move(verify)
            case Delete():
                verify()
                remove(step.path, verify)
            case SetMode():
                verify()
                os.chmod(step.path, step.after)
        self.taken.append(position)
        write.finish()
        if isinstance(step, Rewrite | Create) and not (isinstance(step, Create) and step.link):
            self._cache.written(step.path, file.encoding, step.after)

    def _verify_unchanged(self, step: Step, file: OpenFile) -> None:
        """The last check before a step, for changes that were made without the daemon."""
        target = step.destination if isinstance(step, Move) else step.path
        for path in {step.path, target}:
            check_folder_is_real(path)
        is_taken = isinstance(step, Create | Move) and os.path.lexists(target)
        if is_taken and not is_respelling(step.path, target):
            raise OutdatedError(file)
        if isinstance(step, Create | Move) and not os.path.lexists(os.path.dirname(target)):
            raise OutdatedError(file)  # `git clean` removes a new folder while it is empty
        destroys = isinstance(step, Rewrite) or (isinstance(step, Delete) and not step.link)
        if destroys and not is_unchanged(step.path, file.disk):
            raise OutdatedError(file)
        if any(buffer.mirror.dirty for buffer in self._buffers.of(step.path)):
            raise OutdatedError(file)


def _record(step: Step) -> StepRecord:
    made = step.destination if isinstance(step, Move) else step.path
    return record(step, folders.missing_folders(made) if isinstance(step, Create | Move) else ())
