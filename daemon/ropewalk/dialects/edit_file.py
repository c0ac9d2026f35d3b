"""The `edit_file` dialect: one tool with six commands."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from ropewalk.dialects.arguments import (
    PICK_BESIDE_FILLERS,
    PICK_BY_OCCURRENCE,
    Given,
    bad_arguments,
    only_one,
    parse_revision,
    replacement,
)
from ropewalk.dialects.codex_patch import parse_envelope
from ropewalk.dialects.companions import (
    Count,
    Insist,
    Number,
    Path,
    finding_tools,
    read_tool,
    write_tool,
)
from ropewalk.dialects.patch_text import PatchText
from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.dialects.unified_diff import parse_diff
from ropewalk.edits.request import (
    Action,
    Anchors,
    Edit,
    End,
    Gap,
    LineRange,
    Request,
    Section,
    Symbol,
    Target,
    Text,
    Undo,
    View,
    Whole,
)

_DESCRIPTION = """\
View and change a file exactly, unsaved editor text included. View it first. Nothing is matched \
loosely or re-indented.
- view: `N<TAB>text` lines. All, `view_range`, or 20 lines around a unique `anchor` or a `symbol`.
- str_replace: `new_str` replaces `old_str` (unique, or with `occurrence` or `replace_all`), or \
from a unique `start_anchor` through the next `end_anchor`.
- insert: `new_str` as whole lines after `insert_line` (0: top, -1: end), or beside a unique \
anchor's line, or beside a symbol and its doc comment. Adds no blank lines.
- patch: unified diff hunks, placed by content. Use it for several edits at once.
- replace_symbol: `new_str` replaces a whole declaration. Decorators and doc comment stay unless \
it brings its own. Empty deletes it.
- undo_edit: takes back your last change to the file."""
_COMMANDS = ("view", "str_replace", "insert", "patch", "replace_symbol", "undo_edit")
_PLACES = (
    "insert_line",
    "insert_before_anchor",
    "insert_after_anchor",
    "insert_before_symbol",
    "insert_after_symbol",
)
_PICK = f", or set `replace_all`{PICK_BY_OCCURRENCE}"


class _Replacement(Struct):
    old_str: str
    new_str: str
    replace_all: bool = False


class _EditFileArguments(Struct):
    command: Annotated[str, Meta(extra_json_schema={"enum": sorted(_COMMANDS)})]
    path: Path
    view_range: (
        Annotated[list[int], Meta(min_length=2, max_length=2, description="From 1; -1 is the end")]
        | None
    ) = None
    anchor: str | None = None
    context_before: Count | None = None
    context_after: Count | None = None
    old_str: str | None = None
    new_str: str | None = None
    occurrence: Number | None = None
    replace_all: bool = False
    start_anchor: str | None = None
    end_anchor: str | None = None
    insert_line: Annotated[int, Meta(ge=-1)] | None = None
    insert_before_anchor: str | None = None
    insert_after_anchor: str | None = None
    insert_before_symbol: str | None = None
    insert_after_symbol: str | None = None
    patch: str | None = None
    symbol: Annotated[str, Meta(description="name, Outer.name or name@LINE")] | None = None
    symbol_kind: str | None = None
    revision: Annotated[str, Meta(description="Refuse unless the file is at it")] | None = None
    dry_run: bool = False
    validate_syntax: Annotated[bool, Meta(description="Refuse new syntax errors")] = False
    insist: Insist | None = None
    # Other tools' forms, which the schema does not show.
    file_text: str | None = None
    edits: list[_Replacement] | None = None
    offset: Number | None = None
    limit: Number | None = None

    @staticmethod
    def reshaped(given: Given) -> Given:
        """Where the command is left out, it is the only one that has a use for the other fields."""
        if given.get("command"):
            return given
        filled = {name for name, value in given.items() if value not in (None, "", [])}
        fitting = [name for name, unused in _UNUSED.items() if filled.isdisjoint(unused)]
        if "new_str" not in filled:  # an empty one deletes, which no guess may lead to
            fitting = [name for name in fitting if name != "replace_symbol"]
        if len(fitting) != 1 or ("symbol" in filled and given.get("new_str") == ""):
            raise bad_arguments(f"Missing `command`. It is one of: {', '.join(_COMMANDS)}.")
        return given | {"command": fitting[0]}


# The fields that say where or what. Given to a command that has no use for them, they are refused.
_USES = {
    "view": {"view_range", "anchor", "symbol", "offset", "limit"},
    "str_replace": {"old_str", "new_str", "start_anchor", "end_anchor", "edits"},
    "insert": {"new_str", *_PLACES},
    "patch": {"patch"},
    "replace_symbol": {"symbol", "new_str"},
    "undo_edit": set(),
    "create": {"file_text"},
}
_UNUSED = {name: sorted(set().union(*_USES.values()) - used) for name, used in _USES.items()}
# What a model that fills every field puts in those that cannot be empty.
_FILLERS = {"view_range": ([0, 0], [1, 1], [1, -1]), "insert_line": (1, -1)}


def _translate(given: _EditFileArguments) -> Action:
    _check_fields(given)
    if given.command == "view":
        return View(given.path, _view_target(given), given.context_before, given.context_after)
    revision = parse_revision(given.revision)
    if given.command == "undo_edit":
        return Undo(given.path, revision, given.dry_run, given.validate_syntax)
    notes: tuple[str, ...] = ()
    if given.command == "patch":
        section, notes = _patched(given)
    elif given.command == "create":
        if given.file_text is None:
            raise bad_arguments("To create a file, call write_file with its `content`.")
        section = Section(given.path, (Edit(Whole(), given.file_text),), "either")
    else:
        section = Section(given.path, _edits(given))
    sections, needs_view = (replace(section, revision=revision),), given.command != "create"
    return Request(sections, needs_view, given.dry_run, given.validate_syntax, given.insist, notes)


def _check_fields(given: _EditFileArguments) -> None:
    if given.command not in _USES:
        raise bad_arguments(
            f"There is no `command` {given.command[:60]!r}. It is one of: {', '.join(_COMMANDS)}."
        )
    unused = {field: getattr(given, field) for field in _UNUSED[given.command]}
    fillers = _FILLERS if _fills_every_field(given) else {}
    stray = [name for name, value in unused.items() if value and value not in fillers.get(name, ())]
    if not given.old_str:
        stray += ["occurrence"] * ((given.occurrence or 1) > 1) + [
            "replace_all"
        ] * given.replace_all
    if stray:
        raise bad_arguments(f"This {given.command} has no use for `{'`, `'.join(stray)}`.")


def _fills_every_field(given: _EditFileArguments) -> bool:
    return any(getattr(given, field) in ("", 0) for field in _UNUSED[given.command])


def _view_target(given: _EditFileArguments) -> LineRange | Text | Symbol:
    paged = given.offset or given.limit
    modes = {"view_range": given.view_range, "anchor": given.anchor, "symbol": given.symbol}
    if any(modes.values()):
        only_one({**modes, "offset/limit": paged}, "view")
    if given.view_range:
        first, last = given.view_range
        if first < 1 or (last < first and last != -1):
            raise bad_arguments("`view_range` is [first, last], from 1, with -1 for the last line.")
        return LineRange(first, None if last == -1 else last)
    if given.symbol:
        return Symbol(given.symbol, given.symbol_kind or None)
    if given.anchor:
        return Text(given.anchor)
    first = given.offset or 1
    return LineRange(first, first + given.limit - 1 if given.limit else None)


def _edits(given: _EditFileArguments) -> tuple[Edit, ...]:
    if not given.edits:
        return (Edit(_target(given), replacement(given.new_str, "new_str")),)
    single = given.old_str or given.new_str or given.start_anchor or given.end_anchor
    only_one({"edits": given.edits, "a single edit": single}, given.command)
    return tuple(
        Edit(Text(item.old_str, every=item.replace_all), item.new_str, f"edits[{index}]")
        for index, item in enumerate(given.edits)
    )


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
            return Text(given.old_str, None, given.replace_all, PICK_BESIDE_FILLERS)
        if given.replace_all and given.occurrence:
            raise bad_arguments("`replace_all` and `occurrence` cannot be combined. Pass only one.")
        return Text(given.old_str, given.occurrence, given.replace_all, _PICK)
    if not given.start_anchor or not given.end_anchor:
        raise bad_arguments("`start_anchor` and `end_anchor` go together.")
    return Anchors(given.start_anchor, given.end_anchor)


def _gap(given: _EditFileArguments) -> Gap:
    place = only_one({name: getattr(given, name) not in (None, "") for name in _PLACES}, "insert")
    if given.new_str == "":
        raise bad_arguments('`new_str` is empty. For a blank line, pass "\\n".')
    where = getattr(given, place)
    if place == "insert_line":
        return Gap("after", End() if where == -1 else where)
    of = Symbol(where, given.symbol_kind or None) if place.endswith("symbol") else Text(where)
    return Gap("before" if "before" in place else "after", of)


def _patched(given: _EditFileArguments) -> tuple[Section, tuple[str, ...]]:
    """The section for the `patch` command, and what its answer should say."""
    only_one({"patch": given.patch}, "The patch command")
    text = PatchText(given.patch or "")
    if text.open_envelope():
        (first, *more), notes = parse_envelope(text)
        if not more and first == Section(first.path, first.edits):
            return Section(given.path, first.edits, header_paths=(first.path,)), notes
    elif len(files := parse_diff(given.patch or "", by_position=False)) == 1 and files[0].edits:
        diff, notes = files[0], ()
        if diff.renamed or diff.deleted or diff.executable is not None:
            notes = ("Only the hunks were applied: patch does not rename, delete or set a mode.",)
        return Section(given.path, tuple(diff.edits), header_paths=diff.header_paths), notes
    raise bad_arguments(
        "`patch` must hold one or more @@ hunks, all of one file, and nothing else."
    )


DIALECT = Dialect(
    "edit_file",
    Tool(
        "edit_file",
        _DESCRIPTION,
        _EditFileArguments,
        _translate,
        "file_path",
        unlisted_fields=("file_text", "edits", "offset", "limit"),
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
