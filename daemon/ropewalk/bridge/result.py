"""What the Python client gives back for a call."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_Json = dict[str, Any]


class FileResult(NamedTuple):
    """One file of a result. `ranges` are its changed lines, from 1 and inclusive."""

    path: str
    revision: str | None = None
    tag: str | None = None
    ranges: Sequence[Sequence[int]] = ()
    on_disk: bool = True


class Result(NamedTuple):
    """`text` is for the model. A refusal has `ok` false and a stable `code`."""

    ok: bool
    text: str
    code: str | None = None
    operation: int | None = None
    files: Sequence[FileResult] = ()
    diff: str | None = None
    syntax_errors: Sequence[_Json] = ()
    paths: Sequence[str] = ()
    operations: Sequence[_Json] = ()
    new_errors: Sequence[_Json] = ()

    @classmethod
    def of_reply(cls, reply: _Json) -> Result:
        """The result in the daemon's reply, less the fields that are for adapters."""
        own = {name: value for name, value in reply.items() if name in cls._fields}
        own["files"] = [FileResult(**file) for file in reply.get("files", ())]
        return cls(**own)

    @property
    def revision(self) -> str | None:
        """The revision of the first file."""
        return self.files[0].revision if self.files else None

    @property
    def tag(self) -> str | None:
        """The hashline tag of the first file."""
        return self.files[0].tag if self.files else None

    def as_json(self) -> _Json:
        """The result as plain data."""
        return {**self._asdict(), "files": [file._asdict() for file in self.files]}
