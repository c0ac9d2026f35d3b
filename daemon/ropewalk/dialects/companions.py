"""The tools that every dialect has beside its edit tool."""

from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.dialects.arguments import Given, bad_arguments, parse_revision
from ropewalk.dialects.spellings import by_value, folded, with_pattern_as
from ropewalk.dialects.tool import Tool
from ropewalk.edits.request import (
    Edit,
    LineRange,
    Match,
    NameAt,
    Outline,
    Pattern,
    References,
    Relocate,
    Remove,
    Rename,
    Replace,
    Request,
    Search,
    Section,
    Symbol,
    Undo,
    View,
    Whole,
)

_MOST_CONTEXT = 100
_UNLISTED = ("ignore_case", "symbol_kind", "insist")

Path = Annotated[str, Meta(description="Absolute or project-relative")]
Number = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0)]
Insist = Annotated[str, Meta(description="Only when a refusal gives it")]
Scope = Annotated[str, Meta(description="File or folder; default: the project")]
Glob = Annotated[str, Meta(description="e.g. *.py, src/**/*.{ts,md} or !*.lock")]
_REPLACE_ALL = ("replace_all", "allow_multiple")
_LINE_FIELDS = ("viewrange", "startline", "endline")


class _ReadArguments(Struct):
    path: Path | None = None
    offset: Annotated[int, Meta(ge=1, description="First line, from 1")] | None = None
    limit: Number | None = None
    encoding: Annotated[str, Meta(description="If not UTF-8, e.g. cp1252")] | None = None
    show_whitespace: (
        Annotated[bool, Meta(description="Tab as ^I, CR as ^M, line end as $")] | None
    ) = None
    match_id: Annotated[str, Meta(description="A search hit, in place of the path")] | None = None
    context_before: Count | None = None
    context_after: Count | None = None

    @staticmethod
    def reshaped(given: Given) -> Given:
        """Other tools give a first and a last line, where this one takes a number of lines."""
        own = {name: value for name, value in given.items() if folded(name) not in _LINE_FIELDS}
        lines = {folded(name): value for name, value in given.items() if name not in own}
        if not lines or own.get("offset") or own.get("limit"):
            return given
        match lines.get("viewrange") or [lines.get("startline") or 1, lines.get("endline") or -1]:
            case [int(first), int(last)] if first >= 1 and (last >= first or last == -1):
                return own | {"offset": first, "limit": None if last == -1 else last - first + 1}
        return given


class _WriteArguments(Struct):
    path: Path
    content: str
    revision: str | None = None
    insist: Insist | None = None


class _SearchArguments(Struct):
    query: str = ""
    path: Scope | None = None
    glob: Glob | None = None
    regex: bool = False
    word: bool = False
    ignore_case: bool = False
    context: Annotated[int, Meta(ge=0, description="Lines around each hit")] = 0
    files_only: bool = False

    @staticmethod
    def reshaped(given: Given) -> Given:
        """Takes the options of Claude Code's Grep that mean one of ours."""
        return by_value(
            with_pattern_as("query", given),
            ("output_mode", "content", {}),
            ("output_mode", "files_with_matches", {"files_only": True}),
            ("output_mode", "count", {"files_only": True}),
            ("-n", True, {}),
        )


class _OutlineArguments(Struct):
    path: str


class _ReplaceArguments(Struct):
    old: str
    new: str
    path: Scope | None = None
    glob: Glob | None = None
    word: Annotated[bool, Meta(description="Whole words only")] = False
    regex: Annotated[bool, Meta(description="Python syntax; \\1 in `new`")] = False
    expect: Annotated[int, Meta(ge=0, description="Refuse unless this many match")] | None = None
    dry_run: bool = False
    ignore_case: bool = False
    insist: str | None = None

    @staticmethod
    def reshaped(given: Given) -> Given:
        """An edit tool's `replace_all: false` means that there must be just one match."""
        return by_value(
            with_pattern_as("old", given),
            *[(name, True, {}) for name in _REPLACE_ALL],
            *[(name, False, {"expect": 1}) for name in _REPLACE_ALL],
        )


class _ReferencesArguments(Struct, kw_only=True):
    path: str
    symbol: str
    line: Number | None = None
    symbol_kind: str | None = None


class _RenameArguments(_ReferencesArguments, kw_only=True):
    new_name: str
    dry_run: bool = False
    insist: str | None = None


class _MoveArguments(Struct):
    path: str
    to: str
    symbol: str | None = None
    dry_run: bool = False
    symbol_kind: str | None = None


class _DeleteArguments(Struct):
    path: str
    symbol: str | None = None
    dry_run: bool = False
    symbol_kind: str | None = None
    insist: str | None = None

    @staticmethod
    def reshaped(given: Given) -> Given:
        """A folder always goes whole."""
        return by_value(given, ("recursive", True, {}))


class _UndoArguments(Struct):
    path: str | None = None


def read_tool(
    name: str = "read",
    path_field: str = "path",
    prints: str = "Prints `N<TAB>text` lines.",
    *,
    whitespace: bool = False,
) -> Tool:
    """The tool that shows a file. `prints` tells the model what the views look like."""

    def translate(given: _ReadArguments) -> View:
        if not given.path and not given.match_id:
            raise bad_arguments(f"{name} needs `{path_field}` or `match_id`.")
        if given.match_id and given.offset not in (None, 1):
            raise bad_arguments("`match_id` and `offset` cannot be combined. Pass only one.")
        first = given.offset or 1
        span = LineRange(first, first + given.limit - 1 if given.limit else None)
        return View(
            given.path or "",
            Match(given.match_id) if given.match_id else span,
            given.context_before,
            given.context_after,
            given.encoding or None,
            whitespace if given.show_whitespace is None else given.show_whitespace,
        )

    description = (
        f"Read up to 2,000 lines of a file, unsaved text included, or list a folder. {prints}"
    )
    return Tool(name, description, _ReadArguments, translate, path_field, read_only=True)


def write_tool(name: str, path_field: str) -> Tool:
    """The tool that creates or overwrites a file."""

    def translate(given: _WriteArguments) -> Request:
        edits, revision = (Edit(Whole(), given.content),), parse_revision(given.revision)
        return Request(
            (Section(given.path, edits, "either", revision=revision),), insist=given.insist
        )

    description = (
        "Create a file and its folders. Overwriting needs all its lines read, or its `revision`. "
        "To change a file, edit it instead, also after a refused edit."
    )
    return Tool(name, description, _WriteArguments, translate, path_field, overwrites=True)


def finding_tools(path_field: str) -> tuple[Tool, Tool]:
    """`search` and `outline`."""

    def search(given: _SearchArguments) -> Search:
        pattern = Pattern(given.query, given.regex, given.word, given.ignore_case)
        context = min(given.context, _MOST_CONTEXT)
        return Search(pattern, given.path, given.glob or None, context, given.files_only)

    return (
        Tool(
            "search",
            "Find exact text, or a regex, in files and unsaved buffers, skipping ignored files. "
            "A hit counts as a view of its line. Without `query`, lists the files.",
            _SearchArguments,
            search,
            path_field,
            read_only=True,
        ),
        Tool(
            "outline",
            "List a file's declarations with kind, qualified name and lines.",
            _OutlineArguments,
            lambda given: Outline(given.path),
            path_field,
            read_only=True,
        ),
    )


def undo_tool(path_field: str) -> Tool:
    """The tool that takes back a whole call."""
    return Tool(
        "undo",
        "Take back your last call, in all its files; with a path, your last that changed that. "
        "Others' changes stay.",
        _UndoArguments,
        lambda given: Undo(given.path),
        path_field,
    )


def companions(path_field: str = "path") -> tuple[Tool, ...]:
    """The usual tools beside editing and reading: `write`, `search` and `outline`."""
    return write_tool("write", path_field), *finding_tools(path_field)


def _replace(given: _ReplaceArguments) -> Replace:
    if not given.old:
        raise bad_arguments("`old` is empty; quote the text to look for.")
    pattern = Pattern(given.old, given.regex, given.word, given.ignore_case)
    scope = given.path, given.glob or None
    return Replace(pattern, given.new, *scope, given.expect, given.dry_run, given.insist)


def _symbol(given: _MoveArguments | _DeleteArguments) -> Symbol | None:
    if given.symbol is None:
        return None
    if not given.symbol.strip():
        raise bad_arguments("`symbol` is empty; name one, or leave it out to mean the whole file.")
    return Symbol(given.symbol, given.symbol_kind or None)


def _name_at(given: _ReferencesArguments) -> NameAt:
    if not given.symbol.strip():
        raise bad_arguments("`symbol` is empty; give the name, also with `line`.")
    return NameAt(given.path, given.symbol.strip(), given.line, given.symbol_kind or None)


REFACTORS = (
    Tool(
        "replace",
        "Replace every match of `old` in all the files that search covers, as one change. No read "
        "needed.",
        _ReplaceArguments,
        _replace,
        unlisted_fields=_UNLISTED,
    ),
    Tool(
        "rename",
        "Rename a `symbol` (name or Outer.name) declared in `path`, or any name on a `line` of it, "
        "with all its uses. Lists what is left. No read needed.",
        _RenameArguments,
        lambda given: Rename(_name_at(given), given.new_name, given.dry_run, given.insist),
        unlisted_fields=_UNLISTED,
    ),
    Tool(
        "references",
        "List the uses of a symbol, named as for rename.",
        _ReferencesArguments,
        lambda given: References(_name_at(given)),
        read_only=True,
        unlisted_fields=_UNLISTED,
    ),
    Tool(
        "move",
        "Move or rename a file or folder. With `symbol` (name or Outer.name), move that "
        "declaration and its comments to the end of the file `to`, created if need be. No read "
        "needed. Imports change only if the answer says so; for a symbol it lists those to mend.",
        _MoveArguments,
        lambda given: Relocate(given.path, given.to, _symbol(given), given.dry_run),
        unlisted_fields=_UNLISTED,
    ),
    Tool(
        "delete",
        "Delete a file, a whole folder, or only a `symbol` of a file. No read needed.",
        _DeleteArguments,
        lambda given: Remove(given.path, _symbol(given), given.dry_run, given.insist),
        unlisted_fields=_UNLISTED,
    ),
)
