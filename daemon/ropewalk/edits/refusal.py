"""A call that changed nothing, with what its retry needs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ropewalk.edits.content import Content
from ropewalk.edits.seen.events import Event, FileEvent
from ropewalk.edits.seen.knowledge import Knowledge


class RefusedFile(Protocol):
    """The parts of a `FileState` that are needed to word a refusal."""

    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def content(self) -> Content | None: ...
    @property
    def knowledge(self) -> Knowledge: ...
    @property
    def unsaved(self) -> bool: ...
    def event(self, event: Event) -> FileEvent: ...


class Problem(NamedTuple):
    """One reason for a refusal."""

    code: str
    message: str
    file: RefusedFile | None = None
    # The lines of `file` to show after the message, 0-based and half-open.
    rows: Sequence[tuple[int, int]] = ()
    # Whether the retry must prove, by a revision or a tag, that its author read this refusal.
    needs_proof: bool = False
    # What the session learns from the message itself.
    events: Sequence[FileEvent] = ()
    # For a slip, the token by which a retry says that it means what it sent.
    insist: str | None = None


class Refusal(Exception):
    """One or more problems. The first one's code is the refusal's."""

    def __init__(
        self,
        code: str,
        message: str,
        file: RefusedFile | None = None,
        rows: Sequence[tuple[int, int]] = (),
        *,
        needs_proof: bool = False,
        events: Sequence[FileEvent] = (),
    ) -> None:
        super().__init__(message)
        self.problems = [Problem(code, message, file, rows, needs_proof, events)]

    @classmethod
    def of(cls, problems: Sequence[Problem]) -> Refusal:
        """The refusal that reports all of `problems`."""
        refusal = cls(problems[0].code, problems[0].message)
        refusal.problems = list(problems)
        return refusal

    @property
    def code(self) -> str:
        """The stable name of the cause."""
        return self.problems[0].code

    def labelled(self, label: str) -> list[Problem]:
        """The problems, each opening with the name of the part of the call that it concerns."""
        prefix = f"{label}: " if label else ""
        return [problem._replace(message=prefix + problem.message) for problem in self.problems]
