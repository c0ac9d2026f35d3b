"""Who a call is for, and how they want it answered."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.edits.plan import Step
from ropewalk.edits.seen.order import Arrival
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.workspace import Workspace

_Size = Annotated[int, Meta(ge=4000)]


class PageSize(Struct, frozen=True, rename="camel"):
    """How much of an answer the model is shown. Rows past that must not count as seen."""

    bytes: _Size = 50_000
    refusal_bytes: _Size = 50_000


class Context(NamedTuple):
    """One call's surroundings and options. With `details`, an edit's answer carries its diff."""

    workspace: Workspace
    caller: Caller
    dialect: Dialect
    literal_endings: bool = False
    validate_syntax: bool = False
    preview: bool = False
    details: bool = False
    arrival: Arrival = Arrival(0.0, None)
    page: PageSize = PageSize()
    # Under a host's own tools, the files that its rules keep from the model. The answer's `paths`
    # then names the files that it consulted, so that the host can be asked about those too.
    hidden: frozenset[str] | None = None
    # Collects the steps that the call takes, until they are handed to the language servers.
    landed: list[Step] | None = None

    @property
    def tool(self) -> Tool:
        """The tool that was called; the edit tool if the dialect has none of that name."""
        return self.dialect.tool_named(self.caller.tool) or self.dialect.edit

    @property
    def tagged(self) -> bool:
        """Whether lines are shown under a hashline tag."""
        return self.dialect.proof == "tag"

    def take_landed(self) -> list[Step]:
        """The steps taken since this was last asked."""
        landed = [] if self.landed is None else self.landed
        return [landed.pop(0) for _ in range(len(landed))]

    def take_notices(self) -> list[str]:
        """What the session has to be told. A host's preview never reaches the model."""
        return [] if self.preview else self.caller.session.take_notices()
