"""Which text a file has for a call, the disk's or a buffer's, and whether it may be edited."""

from collections.abc import Sequence

from ropewalk.edits.content import Content
from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.disk.cache import DiskCache, DiskFile
from ropewalk.workspace.editors.bases import version_of
from ropewalk.workspace.editors.editor import Buffer
from ropewalk.workspace.editors.routing import Route, best_saved_buffer
from ropewalk.workspace.editors.unsaved_work import Base
from ropewalk_buffers import UTF8, FileFormat


class CurrentText:
    """Starts as the disk's text. Unsaved text in a buffer replaces that."""

    def __init__(self, name: str, disk: DiskFile) -> None:
        self.name = name
        self.disk = disk
        self.content = disk.content
        self.unsaved = False
        self.shown_in: Sequence[Route] = ()
        self.edit_refusal: Refusal | None = None
        self.notes: list[str] = []

    def refuse_edits(self, code: str, message: str) -> None:
        """Makes edits to the file fail, and has reads of it say why."""
        self.edit_refusal = self.edit_refusal or Refusal(code, message)
        self.notes.append(message)

    def include_buffers(self, buffers: Sequence[Buffer], encoding: str, cache: DiskCache) -> None:
        """Takes the file's open buffers into account, each as it is at this moment."""
        on_disk, path = self.disk.content, buffers[0].path
        routes = [Route(buffer, buffer.mirror) for buffer in buffers]
        if dirty := [route for route in routes if route.base.dirty]:
            as_utf8 = cache.read(path).content if encoding != UTF8 and on_disk else on_disk
            self._take_unsaved(dirty, encoding, version_of(as_utf8) if as_utf8 else Base(""))
        elif on_disk and (saved := best_saved_buffer(routes, on_disk)):
            self.shown_in = [saved]
            # The texts are equal, but the buffer's snapshot knows how it was typed.
            if (snapshot := saved.base.snapshot) is not on_disk.snapshot:
                self.content = Content(snapshot, on_disk.format, faithful=on_disk.faithful)
                self.disk = self.disk._replace(content=self.content)
                cache.adopt(path, encoding, self.disk)
        if locked := next((buffer for buffer, base in routes if base.state.read_only), None):
            self.refuse_edits("read_only", f"{self.name} is read-only in {locked.editor.name}.")

    def _take_unsaved(self, dirty: list[Route], encoding: str, disk_version: Base) -> None:
        (buffer, base), on_disk = dirty[0], self.disk.content
        editor, name = buffer.editor.name, self.name
        for other, mirror in dirty[1:]:
            if mirror.snapshot.rope != base.snapshot.rope:
                raise Refusal(
                    "editor_conflict",
                    f"{name} has different unsaved text in {_describe(buffer)} and in "
                    f"{_describe(other)}. The person must save or discard one of them.",
                )
        self.unsaved, self.shown_in = True, dirty
        self.content = Content(base.snapshot, on_disk.format if on_disk else FileFormat(encoding))
        self.notes.append(f"This is the unsaved text in {editor}; the disk is behind.")
        replaced = (
            on_disk and not on_disk.decodable and "\ufffd".encode() in bytes(base.snapshot.rope)
        )
        if base.state.lossy or replaced:
            self.refuse_edits(
                "editor_lossy",
                f"{editor} could not decode all of {name}, and saving its unsaved text would "
                "destroy those bytes. The person must reopen it in the right encoding.",
            )
        if not on_disk and buffer.base.fingerprint:
            self.notes.append(f"{name} was moved or deleted on disk; a save would create it again.")
        if on_disk and on_disk.snapshot.rope != base.snapshot.rope:
            for other, _ in dirty:
                if not other.base.is_same_version(disk_version):
                    self._refuse_over_changed_disk(other)
                    break
        if lost := next((b for b, mirror in dirty if mirror.out_of_step), None):
            self.refuse_edits(
                "editor_lossy",
                f"{lost.editor.name} sent a malformed change. {name} must be reopened.",
            )
        if unable := next((b for b, _ in dirty if not b.editor.takes_edits), None):
            self.refuse_edits(
                "unsaved_buffer",
                f"{name} has unsaved changes in {unable.editor.name}, which cannot take versioned "
                "edits. The person must save it first.",
            )

    def _refuse_over_changed_disk(self, buffer: Buffer) -> None:
        editor, conflict = buffer.editor, buffer.conflict
        both = f"{self.name} has unsaved changes in {editor.name} and has also changed on disk"
        if editor.has_plugin and not conflict:
            self.refuse_edits("editor_busy", f"{both}. The two are being merged; try again.")
            return
        told = f"{conflict.place}. The person has been told" if conflict else ""
        self.refuse_edits(
            "editor_conflict",
            f"{both}{told}. Edits are refused until the person saves or reloads it.",
        )


def _describe(buffer: Buffer) -> str:
    pid = buffer.editor.pid
    return f"{buffer.editor.name} (process {pid})" if pid else buffer.editor.name
