"""Which text an open file has, the disk's or a buffer's, and which way an edit to it must go."""

from collections.abc import Sequence
from typing import NamedTuple

from ropewalk.edits.content import Content
from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.disk.cache import DiskCache, DiskFile
from ropewalk.workspace.editors.editor import Buffer, BufferState, Mirror
from ropewalk.workspace.editors.open_buffers import OpenBuffers, encoding_of
from ropewalk_buffers import UTF8, FileFormat


class Route(NamedTuple):
    """A buffer that takes an edit, and the version of it that the edit is for."""

    buffer: Buffer
    base: Mirror


class Routing:
    """What is learnt of a file while its buffers are consulted."""

    def __init__(self, name: str, disk: DiskFile) -> None:
        self.name = name
        self.disk = disk
        self.content = disk.content
        self.unsaved = False
        self.routes: list[Route] = []
        self.barrier: Refusal | None = None
        self.notes: list[str] = []

    def bar(self, code: str, message: str) -> None:
        """Stops edits to the file, and tells readers why."""
        self.barrier = self.barrier or Refusal(code, message)
        self.notes.append(message)

    def reload_saved(self, buffers: Sequence[Buffer]) -> None:
        """Asks saved buffers that are behind the disk to catch up, once for each disk text."""
        if self.disk.content and not any(buffer.state.dirty for buffer in buffers):
            fingerprint = self.disk.content.snapshot.fingerprint
            for buffer in buffers:
                if not self._matches_disk(buffer.mirror) and buffer.reloaded_at != fingerprint:
                    buffer.reloaded_at = fingerprint
                    buffer.editor.reload(buffer)

    def consult(
        self, buffers: Sequence[Buffer], encoding: str, cache: DiskCache, registry: OpenBuffers
    ) -> None:
        """Settles the text, and the buffers that take an edit."""
        on_disk, path = self.disk.content, buffers[0].path
        # The mirror is read first: a change makes the buffer dirty before it moves the mirror.
        routes = [Route(buffer, buffer.mirror) for buffer in buffers]
        for buffer, base in routes:
            if buffer.state.dirty and buffer.state_is_inferred and self._matches_disk(base):
                registry.reported(buffer, BufferState())
        if dirty := [route for route in routes if route.buffer.state.dirty]:
            plain = cache.read(path).content if encoding != UTF8 and on_disk else on_disk
            self._take_unsaved(dirty, encoding, plain.snapshot.fingerprint if plain else "")
        elif on_disk:
            able = [
                r
                for r in routes
                if self._matches_disk(r.base) and _takes_saved_edit(r.buffer, on_disk)
            ]
            self.routes = sorted(able, key=lambda route: not route.buffer.editor.has_plugin)[:1]
            if able and (snapshot := self.routes[0].base.snapshot) is not on_disk.snapshot:
                self.content = Content(snapshot, on_disk.format, faithful=on_disk.faithful)
                self.disk = self.disk._replace(content=self.content)
                cache.adopt(path, encoding, self.disk)
        if locked := next((b for b in buffers if b.state.read_only), None):
            self.bar("read_only", f"{self.name} is read-only in {locked.editor.name}.")

    def _matches_disk(self, mirror: Mirror) -> bool:
        on_disk = self.disk.content
        return on_disk is not None and mirror.snapshot.rope == on_disk.snapshot.rope

    def _take_unsaved(self, dirty: list[Route], encoding: str, disk_fingerprint: str) -> None:
        (buffer, base), on_disk = dirty[0], self.disk.content
        editor, name = buffer.editor.name, self.name
        for other, mirror in dirty[1:]:
            if mirror.snapshot.rope != base.snapshot.rope:
                raise Refusal(
                    "editor_conflict",
                    f"{name} has different unsaved text in {_describe(buffer)} and in "
                    f"{_describe(other)}. The person must save or discard one of them.",
                )
        self.unsaved, self.routes = True, dirty
        self.content = Content(base.snapshot, on_disk.format if on_disk else FileFormat(encoding))
        self.notes.append(f"This is the unsaved text in {editor}; the disk is behind.")
        replaced = (
            on_disk and not on_disk.decodable and "\ufffd".encode() in bytes(base.snapshot.rope)
        )
        if buffer.state.lossy or replaced:
            self.bar(
                "editor_lossy",
                f"{editor} could not decode all of {name}, and saving its unsaved text would "
                "destroy those bytes. The person must reopen it in the right encoding.",
            )
        if (
            on_disk
            and disk_fingerprint != buffer.baseline
            and on_disk.snapshot.rope != base.snapshot.rope
        ):
            self.bar(
                "editor_conflict",
                f"{name} has unsaved changes in {editor} and has also changed on disk. Edits are "
                "refused until the person saves or reloads it.",
            )
        if buffer.out_of_step:
            self.bar("editor_lossy", f"{editor} sent a malformed change. {name} must be reopened.")
        if unable := next((b for b, _ in dirty if not b.editor.takes_edits), None):
            self.bar(
                "unsaved_buffer",
                f"{name} has unsaved changes in {unable.editor.name}, which cannot take versioned "
                "edits. The person must save it first.",
            )


def _describe(buffer: Buffer) -> str:
    pid = buffer.editor.pid
    return f"{buffer.editor.name} (process {pid})" if pid else buffer.editor.name


def _takes_saved_edit(buffer: Buffer, on_disk: Content) -> bool:
    if not buffer.editor.has_plugin:
        return buffer.editor.takes_edits
    same_encoding = bool(on_disk.format.bom) or encoding_of(buffer) == on_disk.format.encoding
    return buffer.state.can_save and not buffer.state.lossy and same_encoding
