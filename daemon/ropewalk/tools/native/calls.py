"""What all of an adapter's requests share: who is calling, and which files Ropewalk covers."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.dialects.registry import find_dialect
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.seen.order import Arrival
from ropewalk.platform.paths import ABSOLUTE_PATTERN, join_path, normal_path
from ropewalk.platform.spelling import is_too_wide, resolved_path
from ropewalk.tools.context import Context
from ropewalk.tools.native.changes import FileChange, StandIn
from ropewalk.workspace.access import Access, HostRule, Location
from ropewalk.workspace.disk.paths import is_within, real_path
from ropewalk.workspace.disk.repositories import repository_of
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.workspace import Workspace

# Its refusals ask for no revision or tag, which a host's tools have no argument for.
DIALECT = find_dialect("exact")
_EDIT = DIALECT.edit._replace(how_to_insist="the same arguments")
_WORDING = DIALECT._replace(edit=_EDIT, companions=())
# The host's own rules decide about these files, and its own tool handles them.
_NOT_COVERED = {"protected_path", "outside_roots", "binary_file", "too_large", "not_a_file"}
_ENCODING_ADVICE = re.compile(
    r"(?m)(?<=\. )Read (the file with its|it again with another) `encoding`.*"
)

_Id = Annotated[str, Meta(min_length=1, max_length=200)]
_Name = Annotated[str, Meta(pattern=r"^[\w .-]{1,80}\Z")]


class HostCall(Struct, rename="camel", kw_only=True):
    """A call of one of the host's tools. `id` is the host's, and relative paths start at a root."""

    session: _Id
    agent: _Name
    roots: Annotated[list[Annotated[str, Meta(pattern=ABSOLUTE_PATTERN)]], Meta(min_length=1)]
    id: _Id = "call"
    tool: _Name = "edit"
    umask: Annotated[int, Meta(ge=0, le=0o777)] = 0o022
    # In milliseconds since 1970. Soon after it, the adapter gives up and the host's tool runs.
    expires_at: float | None = None
    # Whether the adapter sent this before, and lost its connection.
    retry: bool = False

    @property
    def call(self) -> str:
        """An id that no other session's call has."""
        return f"{self.session}/{self.id}"[-200:]

    def raise_if_expired(self) -> None:
        """Refuses a change that the host might go on to make a second time."""
        if self.expires_at and time.time() * 1000 > self.expires_at:
            raise Refusal("busy", "The file was busy for too long. Try again.")


class HostAnswer(Struct, rename="camel", omit_defaults=True):
    """`text` is for the model. With the code `not_covered`, the host's own tool is to run."""

    ok: bool
    text: str = ""
    code: str | None = None
    operation: int | None = None
    changes: list[FileChange] = []
    # Every file that the call would change, or of which `text` tells.
    paths: list[str] = []
    # For a companion's preview, those of `paths` that the call would change.
    writes: list[str] = []
    syntax_errors: list[dict[str, str | int]] = []
    new_errors: list[dict[str, str | int]] = []
    lines_about: dict[str, list[str]] = {}
    leased: bool = False
    stand_in: StandIn | None = None


class DeniedError(Refusal):
    """The person has listed the path under `deny`, which holds whatever the host allows."""


def is_not_covered(refusal: Refusal) -> bool:
    """Whether a refusal only means that Ropewalk has no part in the call."""
    return refusal.code in _NOT_COVERED and not isinstance(refusal, DeniedError)


def project_roots(call: HostCall) -> list[str]:
    """The call's roots as real paths, without / and the home folder, which are no projects."""
    return [root for root in map(resolved_path, call.roots) if not is_too_wide(root)]


def roots_for(workspace: Workspace, call: HostCall, paths: Sequence[str]) -> list[str]:
    """The roots of a call that names `paths`.

    The host decides where its tools may go. So a path outside the roots is covered too, if it is
    in a repository, such as a subagent's worktree, or open in an editor.
    """
    roots = project_roots(call)
    for spelled in paths:
        try:
            path = real_path(join_path(call.roots[0], spelled))
        except OSError, ValueError:
            continue  # `locate` will say why
        if not any(is_within(path, root) for root in roots):
            folder = path if os.path.isdir(path) else os.path.dirname(path)
            if root := repository_of(folder) or (workspace.buffers.of(path) and folder):
                roots.append(root)
    return roots


def context_for(
    workspace: Workspace,
    call: HostCall,
    paths: Sequence[str] = (),
    host_rule: HostRule | None = None,
) -> Context:
    """The context of a call that names `paths`."""
    access = Access(roots_for(workspace, call, paths), workspace.policy, host_rule=host_rule)
    session = workspace.sessions.get(call.session)
    caller = Caller(
        session, access, call.agent, call.tool, call.call, call.umask, False, call.raise_if_expired
    )
    return Context(workspace, caller, _WORDING, arrival=Arrival.now(None), landed=[])


def locate(context: Context, call: HostCall, spelled: str, *, writing: bool) -> Location:
    """Where a path leads; a refusal if it is not covered."""
    return context.caller.access.locate(join_path(call.roots[0], spelled), writing=writing)


def raise_if_denied(workspace: Workspace, call: HostCall, paths: Sequence[str]) -> None:
    """Applies `deny` to all of a call's paths, also to those that Ropewalk leaves to the host."""
    settings = workspace.policy.settings
    try:
        denied = settings.read().deny
    except Refusal as broken:
        raise DeniedError(broken.code, str(broken)) from None
    for path in (join_path(call.roots[0], spelled) for spelled in paths):
        with suppress(OSError, ValueError):  # `locate` will say why
            if normal_path(path) in denied or real_path(path) in denied:
                raise DeniedError("protected_path", settings.denial(path))


def for_model(text: str) -> str:
    """An answer's text without revisions or `encoding`, which a host's tools do not take."""
    text = _ENCODING_ADVICE.sub("Keep to ASCII here, or change the file through the shell.", text)
    return "\n".join(line for line in text.split("\n") if not line.startswith("[revision sha256:"))
