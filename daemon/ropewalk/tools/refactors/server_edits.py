"""A language server's edits as an ordinary plan. Nothing that a server says is taken on trust."""

from collections.abc import Mapping

from ropewalk.analysis.queries import Findings
from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Edit, Request, Section, Splices
from ropewalk.edits.resolve.resolution import resolve
from ropewalk.tools.context import Context
from ropewalk.tools.refactors.replacing import with_endings
from ropewalk.tools.refactors.transaction import MOST_FILES
from ropewalk.tools.wording import first_few
from ropewalk.workspace.access import Location

MOST_ATTEMPTS = 3
_DEPENDENCY_FOLDERS = {"node_modules", "site-packages"}


class OutdatedEditError(Exception):
    """A file has changed since the server was asked, so it has to be asked again."""


def places_of(context: Context, server: str, findings: Findings) -> dict[str, Location]:
    """The files to change. Refuses the whole if any is not the project's to change."""
    access = context.caller.access
    foreign = [p for p in findings.files if _DEPENDENCY_FOLDERS & {*access.name(p).split("/")}]
    if findings.elsewhere or foreign:
        names = first_few([access.name(path)[:200] for path in [*findings.elsewhere, *foreign]], 3)
        raise Refusal(
            "outside_roots",
            f"{server} would change files that are outside the project, protected or unreadable: "
            f"{names}.",
        )
    if len(findings.files) > MOST_FILES:
        raise Refusal("too_large", f"{server} would change over {MOST_FILES:,} files, the limit.")
    return {path: access.locate(path, writing=True) for path in findings.files}


def plan_of(
    findings: Findings, files: Mapping[str, FileState], *, guarded: bool, insist: str | None = None
) -> Plan:
    """The rewrites, if the files still have the texts that the server saw."""
    sections = []
    for path, (text, splices) in findings.files.items():
        file = files[path]
        if not file.content or file.snapshot.fingerprint != text.fingerprint:
            raise OutdatedEditError
        target = Splices(with_endings(file, list(splices), literal=False), guarded)
        sections.append(Section(path, (Edit(target),)))
    return resolve(Request(tuple(sections), insist=insist), files, {})


def kept_changing() -> Refusal:
    """The refusal of a call that has used up its attempts."""
    return Refusal("busy", "The files kept changing while the language server worked. Try again.")
