"""The `edit_file` dialect: one tool with six commands."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ropewalk.dialects.arguments import (
    PICK_BESIDE_FILLERS,
    PICK_BY_OCCURRENCE,
    bad_arguments,
    only_one,
    parse_revision,
    replacement,
)
from ropewalk.dialects.companions import (
    Count,
    Insist,
    Number,
    Path,
    finding_tools,
    read_tool,
    write_tool,
)
from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.dialects.unified_diff import FileDiff, parse_diff
from ropewalk.edits.request import (
    Action,
    Anchors,
    Edit,
    Gap,
    LineRange,
    Request,
    Section,
    Symbol,
    Target,
    Text,
    Undo,
    View,
)

_DESCRIPTION = """\
View and change a file exactly, unsaved editor text included. View a file before changing it. \
Nothing is matched loosely or re-indented; a refusal changes nothing and shows what a retry needs.
- view: `N<TAB>text` lines and the revision. Whole file, or `view_range`, or around a unique \
`anchor` or a `symbol` (`context_before`, `context_after`: 20 lines each).
- str_replace: `new_str` replaces `old_str`, which must be unique unless `occurrence` picks one. \
Or it replaces from a unique `start_anchor` through the next `end_anchor`, both included.
- insert: `new_str` as whole lines after `insert_line` (0: at the top), or before or after the \
line of a unique anchor.
- patch: unified diff hunks, placed by their content, not their numbers. All apply or none.
- replace_symbol: `new_str` replaces a whole declaration, modifiers included. Decorators and doc \
comment above it stay unless it brings its own. Empty deletes it.
- undo_edit: takes back your last change to the file, and keeps others' changes."""


class _EditFileArguments(Struct):
    command: Literal["view", "str_replace", "insert", "patch", "replace_symbol", "undo_edit"]
    path: Path
    view_range: (
        Annotated[
            list[int],
            Meta(
                min_length=2, max_length=2, description="[first, last] from 1; last -1 is the end"
            ),
        ]
        | None
    ) = None
    anchor: str | None = None
    context_before: Count | None = None
    context_after: Count | None = None
    old_str: Annotated[str, Meta(description="Exact text, without line numbers")] | None = None
    new_str: str | None = None
    occurrence: Number | None = None
    start_anchor: str | None = None
    end_anchor: str | None = None
    insert_line: Count | None = None
    insert_before_anchor: str | None = None
    insert_after_anchor: str | None = None
    patch: str | None = None
    symbol: Annotated[str, Meta(description="name, Outer.name or name@LINE")] | None = None
    symbol_kind: Annotated[str, Meta(description="e.g. function, class, type")] | None = None
    revision: Annotated[str, Meta(description="Refuse unless the file is at it")] | None = None
    dry_run: Annotated[bool, Meta(description="Show the diff, write nothing")] = False
    validate_syntax: Annotated[bool, Meta(description="Refuse new syntax errors")] = False
    insist: Insist | None = None


# The fields that say where or what. Given to a command that has no use for them, they are refused.
_USES = {
    "view": {"view_range", "anchor", "symbol"},
    "str_replace": {"old_str", "new_str", "start_anchor", "end_anchor"},
    "insert": {"new_str", "insert_line", "insert_before_anchor", "insert_after_anchor"},
    "patch": {"patch"},
    "replace_symbol": {"symbol", "new_str"},
    "undo_edit": set(),
}
_UNUSED = {name: sorted(set().union(*_USES.values()) - used) for name, used in _USES.items()}
# What a model that fills every field puts in those that cannot be empty.
_FILLERS = {"view_range": ([0, 0], [1, 1], [1, -1]), "insert_line": (1,)}


def _translate(given: _EditFileArguments) -> Action:
    unused = {field: getattr(given, field) for field in _UNUSED[given.command]}
    fillers = _FILLERS if _fills_every_field(given) else {}
    stray = [name for name, value in unused.items() if value and value not in fillers.get(name, ())]
    if (given.occurrence or 1) > 1 and not given.old_str:
        stray.append("occurrence")
    if stray:
        raise bad_arguments(f"This {given.command} has no use for `{'`, `'.join(stray)}`.")
    if given.command == "view":
        return View(given.path, _view_target(given), given.context_before, given.context_after)
    revision = parse_revision(given.revision)
    if given.command == "undo_edit":
        return Undo(given.path, revision, given.dry_run, given.validate_syntax)
    notes: tuple[str, ...] = ()
    if given.command == "patch":
        diff = _only_diff(given.patch)
        section = Section(
            given.path, tuple(diff.edits), revision=revision, header_paths=diff.header_paths
        )
        if diff.renamed or diff.deleted or diff.executable is not None:
            notes = ("Only the hunks were applied: patch does not rename, delete or set a mode.",)
    else:
        edit = Edit(_target(given), replacement(given.new_str, "new_str"))
        section = Section(given.path, (edit,), revision=revision)
    return Request((section,), True, given.dry_run, given.validate_syntax, given.insist, notes)


def _fills_every_field(given: _EditFileArguments) -> bool:
    return any(getattr(given, field) in ("", 0) for field in _UNUSED[given.command])


def _view_target(given: _EditFileArguments) -> LineRange | Text | Symbol:
    modes = {"view_range": given.view_range, "anchor": given.anchor, "symbol": given.symbol}
    if any(modes.values()):
        only_one(dict(modes), "view")
    if given.view_range:
        first, last = given.view_range
        if first < 1 or (last < first and last != -1):
            raise bad_arguments("`view_range` is [first, last], from 1, with -1 for the last line.")
        return LineRange(first, None if last == -1 else last)
    if given.symbol:
        return Symbol(given.symbol, given.symbol_kind or None)
    return Text(given.anchor) if given.anchor else LineRange()


def _target(given: _EditFileArguments) -> Target:
    if given.command == "replace_symbol":
        only_one({"symbol": given.symbol}, given.command)
        return Symbol(given.symbol or "", given.symbol_kind or None)
    if given.command == "insert":
        return _gap(given)
    anchors = given.start_anchor or given.end_anchor
    only_one(
        {"a non-empty old_str": given.old_str, "start_anchor/end_anchor": anchors}, given.command
    )
    if given.old_str:
        if given.occurrence == 1 and _fills_every_field(given):
            return Text(given.old_str, how_to_pick=PICK_BESIDE_FILLERS)
        return Text(given.old_str, given.occurrence, how_to_pick=PICK_BY_OCCURRENCE)
    if not given.start_anchor or not given.end_anchor:
        raise bad_arguments("`start_anchor` and `end_anchor` go together.")
    return Anchors(given.start_anchor, given.end_anchor)


def _gap(given: _EditFileArguments) -> Gap:
    before, after = given.insert_before_anchor, given.insert_after_anchor
    by_line = given.insert_line is not None
    only_one(
        {"insert_line": by_line, "insert_before_anchor": before, "insert_after_anchor": after},
        given.command,
    )
    if given.new_str == "":
        raise bad_arguments('`new_str` is empty. For a blank line, pass "\\n".')
    if given.insert_line is not None:
        return Gap("after", given.insert_line)
    return Gap("before", Text(before)) if before else Gap("after", Text(after or ""))


def _only_diff(patch: str | None) -> FileDiff:
    only_one({"patch": patch}, "The patch command")
    files = parse_diff(patch or "", by_position=False)
    if len(files) != 1 or not files[0].edits:
        raise bad_arguments("`patch` must hold one or more @@ hunks, all of one file.")
    return files[0]


DIALECT = Dialect(
    "edit_file",
    Tool(
        "edit_file",
        _DESCRIPTION,
        _EditFileArguments,
        _translate,
        "file_path",
        how_to_read_on="view_range [{line}, -1]",
    ),
    read_tool(
        "read_file",
        "file_path",
        "Whitespace is shown (^I, ^M, $) unless `show_whitespace` is false; those marks are "
        "not in the file.",
        whitespace=True,
    ),
    (write_tool("write_file", "file_path"), *finding_tools("file_path")),
    proof="revision",
)
