"""The `hashline` dialect: `edit` by line addresses in a tagged read."""

from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.dialects.companions import companions, read_tool
from ropewalk.dialects.hashline.parser import parse_patch
from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.edits.request import Preflight, Request

_DESCRIPTION = """\
Change files by line address, all in one transaction, unsaved editor text included. Example:
[src/app.py#1A2B]
PUT 3.=4:
+new line
+
CUT 9 @r
PUT >20 @r
Each section opens with the `[path#TAG]` of a read or of an edit's answer, and may address only \
rows shown under that tag (for a gap, both neighbours). Numbers mean that snapshot, whatever the \
patch does elsewhere. No overlaps, and no blank lines in the patch.
Addresses: `N`; `N.=M` (inclusive); `<N` and `>N` (the gap before, after); `0` (the top); `$` \
(the last line) and `$-K`; `N*` (the block that begins on line N), `<N*`, `>N*`.
- `PUT address:` then `+` rows (`+` alone is a blank line): replaces lines or fills a gap.
- `CUT address [@name]` deletes lines and keeps them; `PUT address [@name]`, with no colon or \
rows, pastes them. Named registers last across calls.
- `REM` deletes the file. `MV destination` moves it, and comes last. Both need all of it read."""


class _HashlineArguments(Struct, forbid_unknown_fields=True):
    patch: Annotated[str, Meta(min_length=1)]


def _translate(given: _HashlineArguments) -> Request:
    patch = parse_patch(given.patch)
    return Request(tuple(patch.sections), insist=patch.insist)


def _preflight(given: _HashlineArguments) -> Preflight:
    patch = parse_patch(given.patch)
    paths = [path for each in patch.sections for path in (each.path, each.move_to) if path]
    return Preflight(list(dict.fromkeys(paths)), patch.operations)


DIALECT = Dialect(
    "hashline",
    Tool(
        "edit",
        _DESCRIPTION,
        _HashlineArguments,
        _translate,
        how_to_insist="the line `INSIST {token}` added at the end of the patch",
    ),
    read_tool(prints="Prints `[path#TAG]`, then `N:text` lines."),
    (
        *companions(),
        Tool(
            "hashline_preflight",
            "List a patch's paths and operations without touching a file.",
            _HashlineArguments,
            _preflight,
            read_only=True,
            listed=False,
        ),
    ),
    proof="tag",
    manifest_fields={"command": "hashline_edit", "preflight_command": "hashline_preflight"},
)
