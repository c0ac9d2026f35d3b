"""A tool, and a dialect as a set of them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

from msgspec import Struct, json

from ropewalk.dialects.arguments import parse_arguments
from ropewalk.edits.request import Action

Json = dict[str, Any]


class Tool(NamedTuple):
    """A schema, its translation into an action, and the wording that answers need for it."""

    name: str
    description: str
    arguments: type[Struct]
    translate: Callable[[Any], Action]
    # How the schema spells `path`.
    path_field: str = "path"
    read_only: bool = False
    # A tool that is not listed to the model is for hosts.
    listed: bool = True
    # Whether it replaces whole files, so that its refusals offer the revision.
    overwrites: bool = False
    # Arguments, at any depth, that are accepted but not advertised.
    unlisted_fields: tuple[str, ...] = ()
    how_to_read_on: str = "offset {line}"
    how_to_insist: str = 'the added argument "insist": "{token}"'

    def action(self, arguments: object) -> Action:
        """What a call with these arguments asks for; a Refusal if they make no sense."""
        given = parse_arguments(arguments, self.arguments, self.path_field, self.unlisted_fields)
        return self.translate(given)

    def schema(self) -> Json:
        """A JSON Schema without references or unions, which some model APIs reject."""
        full = json.schema(self.arguments)
        schema = _plain(full, full["$defs"], self.unlisted_fields)
        spelled = {"path": self.path_field}
        schema["properties"] = {
            spelled.get(name, name): field for name, field in schema["properties"].items()
        }
        if "required" in schema:
            schema["required"] = [spelled.get(name, name) for name in schema["required"]]
        return schema

    def listing(self) -> Json:
        """The tool as MCP lists it."""
        entry = {"name": self.name, "description": self.description, "inputSchema": self.schema()}
        # Every tool that writes can remove text, and hosts decide by these hints whether to ask.
        hints = {"readOnlyHint": self.read_only, "openWorldHint": False}
        return entry | {
            "annotations": hints | ({} if self.read_only else {"destructiveHint": True})
        }


class Dialect(NamedTuple):
    """The tools of one session. Code elsewhere asks these fields, and never a tool's name."""

    name: str
    edit: Tool
    read: Tool
    companions: tuple[Tool, ...]
    # What a retry quotes to prove that its author read a refusal; without it, it reads again.
    proof: Literal["revision", "tag"] | None = None
    # For an arm of the dual-mode `edit` tool, its own fields in the manifest.
    manifest_fields: Mapping[str, str] | None = None

    @property
    def tools(self) -> tuple[Tool, ...]:
        """All of its tools."""
        return self.edit, self.read, *self.companions

    def tool_named(self, name: str) -> Tool | None:
        """The tool of that name, if it has one."""
        return next((tool for tool in self.tools if tool.name == name), None)

    def listing(self) -> list[Json]:
        """The tools that a model is shown."""
        return [tool.listing() for tool in self.tools if tool.listed]


def _plain(schema: Json, definitions: Json, unlisted: tuple[str, ...]) -> Json:
    inner = partial(_plain, definitions=definitions, unlisted=unlisted)
    plain: Json = {}
    if "$ref" in schema:
        plain = inner(definitions[schema["$ref"].rpartition("/")[2]])
        plain.pop("description", None)  # a class's docstring is not written for the model
    for key, value in schema.items():
        if key == "anyOf":
            plain |= inner(next(each for each in value if each != {"type": "null"}))
        elif key == "properties":
            plain[key] = {name: inner(each) for name, each in value.items() if name not in unlisted}
        elif key == "items":
            plain[key] = inner(value)
        elif key == "enum":
            plain |= {"type": "string", "enum": value}
        elif key not in ("$ref", "$defs", "title", "default") and value != []:
            plain[key] = value
    return plain
