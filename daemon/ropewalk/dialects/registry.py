"""The dialects by name, and what a session of one is told and offered."""

from importlib import import_module
from typing import Any

from ropewalk.dialects import DIALECT_NAMES
from ropewalk.dialects.companions import REFACTORS, undo_tool
from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.edits.refusal import Refusal


def _load(name: str) -> Dialect:
    dialect: Dialect = import_module(f"ropewalk.dialects.{name}").DIALECT
    shared = *REFACTORS, undo_tool(dialect.read.path_field)
    return dialect._replace(companions=(*dialect.companions, *shared))


DIALECTS = {name: _load(name) for name in DIALECT_NAMES}


def find_dialect(name: str) -> Dialect:
    """The dialect of that name."""
    if name not in DIALECTS:
        raise Refusal("bad_arguments", f"No dialect {name!r}. There are: {', '.join(DIALECTS)}.")
    return DIALECTS[name]


def find_tool(dialect: Dialect, name: str) -> Tool:
    """A tool of the session's dialect. Those of other dialects are refused."""
    if tool := dialect.tool_named(name):
        return tool
    own = ", ".join(tool.name for tool in dialect.tools if tool.listed)
    others = [each.name for each in DIALECTS.values() if each.tool_named(name)]
    hint = f" It belongs to the dialect {' or '.join(others)}." if others else ""
    raise Refusal(
        "unknown_tool", f"This {dialect.name} session has no tool {name[:60]!r}, only {own}.{hint}"
    )


def instructions(dialect: Dialect) -> str:
    """What the model is told once, when the session starts."""
    return (
        f"Use these tools to read files and `{dialect.edit.name}` to change them. They see "
        "the person's unsaved editor text and other agents' edits, which a shell does not. Text "
        "is matched exactly. A success has landed, so there is no need to read it back. A refusal "
        "changed nothing and shows the current text: correct the call from it, or read again, and "
        "retry. If text matches several places, add surrounding lines. Never answer a refusal by "
        "writing the whole file."
    )


def manifest() -> dict[str, Any]:
    """Both arms of the dual-mode `edit` tool, for hosts that choose one a session."""

    def arm(dialect: Dialect) -> dict[str, Any]:
        tool = dialect.edit
        meta = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        return {
            "arm": dialect.name,
            "description": tool.description,
            "schema": {**meta, **tool.schema(), "description": tool.description},
            "supports_tool": True,
            "hoisted": True,
            "lane": "mutation",
            **(dialect.manifest_fields or {}),
        }

    return {
        "tool": "edit",
        "dual_mode": True,
        "selection": "session_effective_hashline",
        "arms": {name: arm(each) for name, each in DIALECTS.items() if each.manifest_fields},
        "invariant": "a session never exposes both edit schemas",
    }
