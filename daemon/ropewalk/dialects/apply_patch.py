"""The `apply_patch` dialect: the `*** Begin Patch` format, or a `git diff`."""

from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.dialects.companions import Insist, companions, read_tool
from ropewalk.dialects.patch_text import BEGIN, PatchText
from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.dialects.unified_diff import FileDiff, is_numbered, is_row, parse_diff, take_rows
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Edit, End, Hunk, Request, Section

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

_ADD, _UPDATE, _DELETE = "*** Add File:", "*** Update File:", "*** Delete File:"
_MOVE, _END_OF_FILE = "*** Move to:", "*** End of File"
_HEADER = f"`{_ADD}`, `{_UPDATE}` or `{_DELETE}` with a path"


class _ApplyPatchArguments(Struct):
    patch: Annotated[str, Meta(min_length=1)]
    insist: Insist | None = None


def _translate(given: _ApplyPatchArguments) -> Request:
    text = PatchText(given.patch)
    if text.open_envelope():
        sections = [_section(text)]
        while text:
            sections.append(_section(text))
    else:
        sections = [_from_diff(diff) for diff in parse_diff(given.patch, by_position=True)]
    if not sections:
        raise text.expected(f"`{BEGIN}` or a git diff")
    return Request(tuple(sections), insist=given.insist)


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


def _section(text: PatchText) -> Section:
    _skip_blank_rows(text)
    header, colon, path = text.peek().partition(":")
    if header + colon not in (_ADD, _UPDATE, _DELETE) or not (path := path.strip()):
        raise text.expected(_HEADER)
    text.take()
    if header + colon == _ADD:
        section = Section(path, (Edit(End(), text.take_added()),), "new")
    elif header + colon == _DELETE:
        section = Section(path, remove=True)
    else:
        section = _update(text, path)
    _skip_blank_rows(text)
    if text and not text.peek().startswith("*** "):
        rows = (
            "a `+` row" if section.file == "new" else "a row that starts with a space, `-` or `+`"
        )
        raise text.expected(_HEADER if section.remove else rows)
    return section


def _update(text: PatchText, path: str) -> Section:
    destination, edits = None, list[Edit]()
    if text.peek().startswith(_MOVE):
        if not (destination := text.peek().removeprefix(_MOVE).strip()):
            raise text.expected("the path to move to")
        text.take()
    while _length(text) or text.peek().startswith("@@"):
        label = f"{path} hunk {len(edits) + 1} (patch line {text.index + 1})"
        scopes = []
        while text.peek().startswith("@@"):
            header = text.take()
            if (scope := header[2:].removesuffix("@@").strip()) and not is_numbered(header):
                scopes.append(scope)
        rows = take_rows(text, _length(text))
        _skip_blank_rows(text)
        if at_end := text.peek().rstrip() == _END_OF_FILE:
            text.take()
            _skip_blank_rows(text)
        edits.append(Edit(Hunk(rows, tuple(scopes), at_end, in_order=True), label=label))
    if not edits and not destination:
        raise text.expected("a hunk")
    return Section(path, tuple(edits), move_to=destination)


def _length(text: PatchText) -> int:
    """The number of hunk rows ahead. Empty rows just before a marker are spacing, not context."""
    count = 0
    while text.index + count < len(text.rows) and is_row(text.peek(count)):
        count += 1
    while count and not text.peek(count - 1):
        count -= 1
    return count


def _skip_blank_rows(text: PatchText) -> None:
    while text and not text.peek():
        text.take()


DIALECT = Dialect(
    "apply_patch",
    Tool("apply_patch", _DESCRIPTION, _ApplyPatchArguments, _translate),
    read_tool(),
    companions(),
)
