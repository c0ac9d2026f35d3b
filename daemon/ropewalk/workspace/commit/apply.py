"""Taking a plan's steps, in buffers and on disk."""

import os
import threading
from collections.abc import Mapping
from contextlib import nullcontext

from xxhash import xxh64_hexdigest

from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, SetMode, Step
from ropewalk.history.journal import Entry
from ropewalk.history.record import record
from ropewalk.workspace.commit.buffer_edits import SaveStatus, save, send
from ropewalk.workspace.disk import atomic_write
from ropewalk.workspace.disk.cache import DiskCache, is_unchanged
from ropewalk.workspace.editors.editor import Buffer, Mirror
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.editors.routing import Route
from ropewalk.workspace.opening import OpenFile, OutdatedError

# Hard links give one file several paths, so the locks on paths do not keep its writers apart.
_LINKED_FILES = threading.Lock()


def staging_token(call: str) -> str:
    """The part of a temporary file's name that ties it to an operation."""
    return xxh64_hexdigest(call.encode())


class Applier:
    """One attempt. All that can fail without a trace comes first, and the renames come last."""

    def __init__(
        self,
        plan: Plan,
        files: Mapping[str, OpenFile],
        cache: DiskCache,
        buffers: OpenBuffers,
        call: str,
    ) -> None:
        self._steps = plan.steps
        self._files = files
        self._cache = cache
        self._buffers = buffers
        token = staging_token(call)
        self._stagings = [atomic_write.Staging(s.path, token, i) for i, s in enumerate(plan.steps)]
        self._confirmed: set[Buffer] = set()
        self.entries = [self._entry(step) for step in plan.steps]
        # The positions of the steps that were taken.
        self.taken: list[int] = []
        # For steps that went to a buffer, the editor's own snapshot of the result.
        self.mirrors: dict[int, Mirror] = {}

    def stage(self, umask: int) -> None:
        """Writes the temporary files. They reach the disk while the caller does other work."""
        for position, step in enumerate(self._steps):
            if not self._routes(step):
                atomic_write.make_folders(self.entries[position].record.folders, umask)
                self._stage(step, self._stagings[position], umask)

    def take_steps(self, label: str) -> None:
        """Takes every step. If it raises, `taken` has those that need to be taken back."""
        steps = list(enumerate(self._steps))
        on_disk = [(position, step) for position, step in steps if not self._routes(step)]
        for staging in self._stagings:
            staging.wait()
        for position, step in steps:
            if isinstance(step, Rewrite):
                self._send(position, step, label)
        for position, step in on_disk:
            status = self._files[step.path].disk.status
            with _LINKED_FILES if status and status.st_nlink > 1 else nullcontext():
                self._take(position, step)
        if len(steps) > 1:  # else a power cut could keep some renames and lose others
            records = [self.entries[position].record for position, _ in on_disk]
            paths = [path for each in records for path in (*each.paths, *each.folders)]
            for folder in {os.path.dirname(path) for path in paths}:
                atomic_write.sync_folder(folder)

    def clear(self) -> None:
        """Removes what a failed attempt staged."""
        for staging in self._stagings:
            staging.clear()

    def save_restored(self) -> None:
        """After a rollback, has the buffers saved again that the call alone had made dirty."""
        for buffer in self._confirmed:
            file, (version, snapshot) = self._files[buffer.path].state, buffer.mirror
            if (
                buffer.editor.has_plugin
                and not file.unsaved
                and snapshot.rope == file.snapshot.rope
            ):
                buffer.editor.save(buffer, version)

    def wind_up(self) -> dict[str, SaveStatus]:
        """Saves, reloads or redirects the buffers of the files that changed."""
        found = {}
        leaving = {step.path for step in self._steps if isinstance(step, Move | Delete)}
        for position, step in enumerate(self._steps):
            file = self._files[step.path]
            if isinstance(step, Move | Delete):
                atomic_write.remove_empty_folders(step.folders)
                for buffer in file.buffers if step.path == file.state.path else ():
                    buffer.editor.follow(
                        buffer, step.destination if isinstance(step, Move) else None
                    )
            elif file.buffers and isinstance(step, Rewrite | Create) and step.path not in leaving:
                mirror = self.mirrors.get(position)
                where = save(file, mirror, self._cache) if mirror else SaveStatus()
                found[step.path] = where
                for buffer in file.buffers if where.on_disk else ():
                    if buffer not in self._confirmed:
                        buffer.editor.reload(buffer)
        return found

    def _routes(self, step: Step) -> list[Route]:
        return self._files[step.path].routes if isinstance(step, Rewrite) else []

    def _entry(self, step: Step) -> Entry:
        made = step.destination if isinstance(step, Move) else step.path
        folders = atomic_write.missing_folders(made) if isinstance(step, Create | Move) else ()
        serial = step.after.snapshot.serial if isinstance(step, Rewrite | Create) else 0
        return Entry(record(step, folders), serial, bool(self._routes(step)))

    def _send(self, position: int, step: Rewrite, label: str) -> None:
        for route in self._routes(step):
            self._buffers.hold(route.buffer)
            mirror = send(step, self._files[step.path], route, label)
            self._confirmed.add(route.buffer)
            if self.mirrors.setdefault(position, mirror) is mirror:
                self.taken.append(position)

    def _stage(self, step: Step, staging: atomic_write.Staging, umask: int) -> None:
        if isinstance(step, Create):
            mode = step.mode or (0o777 if step.executable else 0o666) & ~umask
            staging.stage_new(step.after.blocks(), mode, step.link)
        elif isinstance(step, Rewrite) and (status := self._files[step.path].disk.status):
            staging.stage_over(step.after.blocks(), step.before.blocks(), status)

    def _take(self, position: int, step: Step) -> None:
        file = self._files[step.path]
        self._take_last_look(step, file)
        match step:
            case Rewrite() | Create():
                self._stagings[position].commit()
            case Delete():
                os.unlink(step.path)
            case Move():
                os.rename(step.path, step.destination)
            case SetMode():
                os.chmod(step.path, step.after)
        self.taken.append(position)
        self._stagings[position].uncover()
        if isinstance(step, Rewrite | Create) and not (isinstance(step, Create) and step.link):
            self._cache.written(step.path, file.encoding, step.after)

    def _take_last_look(self, step: Step, file: OpenFile) -> None:
        claimed = step.destination if isinstance(step, Move) else step.path
        if isinstance(step, Create | Move) and os.path.lexists(claimed):
            raise OutdatedError(file)
        destroys = isinstance(step, Rewrite) or (isinstance(step, Delete) and not step.link)
        if destroys and not is_unchanged(step.path, file.disk):
            raise OutdatedError(file)
        if any(buffer.state.dirty for buffer in self._buffers.of(step.path)):
            raise OutdatedError(file)
