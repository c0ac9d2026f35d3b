"""One file as a call finds it."""

from msgspec import Struct

from ropewalk.edits.content import Content
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.seen.events import Event, FileEvent
from ropewalk.edits.seen.knowledge import Knowledge
from ropewalk_buffers import Snapshot


class FileState(Struct, frozen=True):
    """A file's text, its place, and what the calling session knows of it."""

    # The path as answers spell it.
    name: str
    # The real path.
    path: str
    # The directory entry, which differs from `path` only where the call named a symlink.
    entry: str
    content: Content | None
    knowledge: Knowledge
    # Whether anything is at `entry`, even if it was not read.
    exists: bool
    mode: int = 0
    link: str | None = None
    unsaved: bool = False
    encoding_known: bool = False
    # While the text is an editor's unsaved one, the disk's, which a shell would have shown.
    on_disk: Snapshot | None = None

    def event(self, event: Event) -> FileEvent:
        """An event, addressed to this file."""
        return FileEvent(self.path, event, self.on_disk)

    @property
    def text(self) -> Content:
        """The content of a file that must exist."""
        if self.content is None:
            raise Refusal("file_not_found", f"{self.name} does not exist.", self)
        return self.content

    @property
    def snapshot(self) -> Snapshot:
        """The text of a file that must exist."""
        return self.text.snapshot

    def around(self, first: int, end: int, context: int = 2) -> tuple[int, int]:
        """A range of lines widened by `context` on each side, but not past the file's ends."""
        count = self.snapshot.rope.line_count
        return max(min(first, count) - context, 0), min(end + context, count)
