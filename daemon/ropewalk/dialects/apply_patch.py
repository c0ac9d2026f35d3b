"""The `apply_patch` dialect: the `*** Begin Patch` format, or a `git diff`."""

from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.dialects.arguments import Given
from ropewalk.dialects.codex_patch import parse_envelope
from ropewalk.dialects.companions import Insist, companions, read_tool
from ropewalk.dialects.patch_text import BEGIN, PatchText
from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.dialects.unified_diff import FileDiff, parse_diff
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Edit, End, Request, Section

_DESCRIPTION = """\
Add, change, move and delete files in one transaction, unsaved editor text included. `patch` is a \
`git diff`, or:
*** Begin Patch
*** Add File: new.py
+first line
*** Update File: app.py
*** Move to: main.py
@@ class App:
@@ def run(self):
 context line
-removed line
+added line
*** End of File
*** Delete File: old.py
*** End Patch
`Move to` is optional. `@@` starts a hunk. Its context and removed lines must match exactly, in \
the file as it is before the call. If they repeat, add context, name the enclosing line after \
`@@`, or close the hunk with `*** End of File`."""


class _ApplyPatchArguments(Struct):
    patch: Annotated[str, Meta(min_length=1)]
    insist: Insist | None = None

    @staticmethod
    def reshaped(given: Given) -> Given:
        """Codex also sends the patch as a `command`, alone or after the program's name."""
        match given:
            case {"command": ["apply_patch" | "applypatch", patch] | str(patch), **rest}:
                return given if "patch" in rest else {**rest, "patch": patch}
        return given


def _translate(given: _ApplyPatchArguments) -> Request:
    text = PatchText(given.patch)
    if text.open_envelope():
        sections, notes = parse_envelope(text)
    else:
        sections = [_from_diff(diff) for diff in parse_diff(given.patch, by_position=True)]
        notes = ()
    if not sections:
        raise text.expected(f"`{BEGIN}` or a git diff")
    return Request(tuple(sections), insist=given.insist, notes=notes)


def _from_diff(diff: FileDiff) -> Section:
    if not diff.old or not diff.new:
        raise Refusal(
            "bad_patch", f"The patch names no file. Start with `{BEGIN}` or `--- a/path`."
        )
    # A deletion lists the lines that it takes, so one without hunks is that of an empty file.
    edits = diff.edits or [Edit(End())] * diff.deleted
    return Section(
        diff.old,
        tuple(edits),
        "new" if diff.created else "existing",
        remove=diff.deleted and not diff.created,
        move_to=diff.new if diff.renamed and not diff.created else None,
        executable=diff.executable,
    )


DIALECT = Dialect(
    "apply_patch",
    Tool("apply_patch", _DESCRIPTION, _ApplyPatchArguments, _translate),
    read_tool(),
    companions(),
)
