"""One file as a call finds it."""

from msgspec import Struct

from ropewalk.edits.content import Content
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.seen.knowledge import Knowledge
from ropewalk_buffers import Snapshot


class FileState(Struct, frozen=True):
    """`path` is the real path; `entry` differs from it only where the call named a symlink."""

    name: str
    path: str
    entry: str
    content: Content | None
    knowledge: Knowledge
    # Whether anything is at `entry`, even if it was not read.
    exists: bool
    mode: int = 0
    link: str | None = None
    unsaved: bool = False
    encoding_known: bool = False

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
        """Rows with some context, inside the file."""
        count = self.snapshot.rope.line_count
        return max(min(first, count) - context, 0), min(end + context, count)
