"""The `legacy` dialect: `edit` by find and replace, line ranges, symbol or append."""

from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.dialects.arguments import (
    PICK_BESIDE_FILLERS,
    PICK_BY_OCCURRENCE,
    Given,
    bad_arguments,
    only_one,
    replacement,
    with_single_edit,
)
from ropewalk.dialects.companions import Insist, Number, Path, companions, read_tool
from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.edits.refusal import Problem, Refusal
from ropewalk.edits.request import Edit, End, Lines, Request, Section, Symbol, Text

_DESCRIPTION = """\
Change a file exactly, unsaved editor text included. Use one mode:
- `edits`: items of {oldString, newString} (unique, or with `replaceAll` or `occurrence`) or \
{startLine, endLine, content} (inclusive, from 1; empty content deletes; one past the last line \
appends). All refer to the file before the call, must not overlap, and apply together or not at all.
- `symbol` and `content`: replaces a whole declaration, modifiers included. Decorators and doc \
comment above it stay unless the content brings its own.
- `appendContent`: added verbatim at the end; creates the file if it is missing.
Nothing is matched loosely or re-indented. To replace a whole file, use `write`."""


class _LegacyEdit(Struct, rename="camel"):
    old_string: Annotated[str, Meta(description="Exact text, without line numbers")] | None = None
    new_string: str | None = None
    replace_all: bool = False
    occurrence: Annotated[int, Meta(ge=1, description="Which match, from 1")] | None = None
    start_line: Number | None = None
    end_line: Number | None = None
    content: str | None = None


class _LegacyArguments(Struct, rename="camel"):
    path: Path
    symbol: Annotated[str, Meta(description="name, Outer.name or name@LINE")] | None = None
    content: Annotated[str, Meta(description="The new text of `symbol`")] | None = None
    append_content: str | None = None
    edits: Annotated[list[_LegacyEdit], Meta(min_length=1)] | None = None
    insist: Insist | None = None
    dry_run: bool = False

    @staticmethod
    def reshaped(given: Given) -> Given:
        return with_single_edit(given, _LegacyArguments, _LegacyEdit)


def _translate(given: _LegacyArguments) -> Request:
    skipped = [f"edits[{i}]" for i, item in enumerate(given.edits or ()) if _is_filler(item)]
    note = (
        f"Skipped {', '.join(skipped[:10])}: every field has its least value, so it looks like "
        'filler. To delete line 1, send only {"startLine": 1, "endLine": 1, "content": ""}.'
    )
    has_other_mode = given.symbol or given.content or given.append_content
    if skipped and len(skipped) == len(given.edits or ()) and not has_other_mode:
        raise bad_arguments(f"{note} No other edit was given.")
    notes = (note,) if skipped else ()
    return Request((_section(given),), dry_run=given.dry_run, insist=given.insist, notes=notes)


def _section(given: _LegacyArguments) -> Section:
    items = [(index, item) for index, item in enumerate(given.edits or ()) if not _is_filler(item)]
    if given.content and not given.symbol:
        raise bad_arguments(
            "`content` is the new text of a `symbol`, and none was given. edit never overwrites "
            "a file; to do that, use `write`."
        )
    modes = {"edits": items, "symbol": given.symbol, "appendContent": given.append_content}
    only_one(dict(modes), "edit")
    if given.append_content:
        return Section(given.path, (Edit(End(), given.append_content),), "either")
    if given.symbol:
        edit = Edit(Symbol(given.symbol), replacement(given.content, "content"))
        return Section(given.path, (edit,))
    edits, problems = [], list[Problem]()
    for index, item in items:
        label = f"edits[{index}]"
        try:
            edits.append(_replace(item, label) if item.old_string else _lines(item, label))
        except Refusal as refusal:
            problems += refusal.labelled(label)
    if problems:
        raise Refusal.of(problems[:50])
    return Section(given.path, tuple(edits))


def _is_filler(item: _LegacyEdit) -> bool:
    return item == _LegacyEdit("", "", False, 1, 1, 1, "")


def _replace(item: _LegacyEdit, label: str) -> Edit:
    lines, occurrence = (item.start_line, item.end_line), item.occurrence
    if item.content or lines not in ((None, None), (1, 1)):
        raise bad_arguments("`oldString` cannot be combined with a line range or `content`.")
    how_to_pick = f", or set `replaceAll`{PICK_BY_OCCURRENCE}"
    if lines == (1, 1) and occurrence == 1:
        # A model that fills every field did not choose the first match.
        occurrence, how_to_pick = None, PICK_BESIDE_FILLERS
    if item.replace_all and occurrence is not None:
        raise bad_arguments("`replaceAll` and `occurrence` cannot be combined. Pass only one.")
    target = Text(item.old_string or "", occurrence, item.replace_all, how_to_pick)
    return Edit(target, replacement(item.new_string, "newString"), label)


def _lines(item: _LegacyEdit, label: str) -> Edit:
    searches = item.new_string or item.replace_all or (item.occurrence or 1) > 1
    if searches or (item.start_line is None and item.end_line is None):
        raise bad_arguments("`oldString` is empty or missing; quote the text to replace.")
    if item.start_line is None or item.end_line is None:
        raise bad_arguments("`startLine` and `endLine` go together.")
    target = Lines(item.start_line, item.end_line, may_append=True)
    return Edit(target, replacement(item.content, "content"), label)


DIALECT = Dialect(
    "legacy",
    Tool(
        "edit",
        _DESCRIPTION,
        _LegacyArguments,
        _translate,
        "filePath",
        unlisted_fields=("insist", "dryRun"),
    ),
    read_tool(path_field="filePath"),
    companions("filePath"),
    manifest_fields={"command": "edit"},
)
