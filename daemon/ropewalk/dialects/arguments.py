"""Parses arguments as models send them: an odd form with one meaning passes, others are named."""

import json
import re
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, inspect

from ropewalk.edits.refusal import Refusal

PICK_BY_OCCURRENCE = ", or pass `occurrence` with a number from this list"
# Some models fill in every field, with the least value that the schema allows.
PICK_BESIDE_FILLERS = (
    f"{PICK_BY_OCCURRENCE}. Beside filled-in unused fields, `occurrence` 1 counts as filled in "
    "too, so to pick the first match leave those fields out"
)

_Shape = TypeVar("_Shape", bound=Struct)
_PATH_SPELLINGS = ("path", "file_path", "filePath")
_REVISION = re.compile(r"\[?\s*(?:revision\s*)?(?:sha256:)?([0-9a-f]{6,64})\s*\]?")


def bad_arguments(message: str) -> Refusal:
    """The refusal for arguments that make no sense, whatever the file holds."""
    return Refusal("bad_arguments", message)


def parse_arguments(arguments: object, shape: type[_Shape], path_field: str) -> _Shape:
    """The arguments as a typed value."""
    kind = _type_of(shape)
    value = _decoded({} if arguments is None else arguments, "the arguments")
    if isinstance(value, dict) and "path" in _fields(kind.cls):
        paths = [value[name] for name in _PATH_SPELLINGS if value.get(name) not in (None, "")]
        if any(path != paths[0] for path in paths):
            raise bad_arguments(f"Two different paths were given. Pass only `{path_field}`.")
        value = {name: field for name, field in value.items() if name not in _PATH_SPELLINGS}
        value["path"] = paths[0] if paths else None
    try:
        return msgspec.convert(_tidied(value, kind, ""), shape)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`").replace("`path`", f"`{path_field}`")
        raise bad_arguments(f"Bad arguments: {cause}.") from None


def parse_revision(revision: str | None) -> str | None:
    """The digits of a revision, whether it came bare, prefixed or bracketed."""
    if not revision:
        return None
    if found := _REVISION.fullmatch(revision.strip().lower()):
        return found[1]
    raise bad_arguments("`revision` needs 6 or more of the hex digits in [revision sha256:...].")


def only_one(modes: dict[str, object], needed_by: str) -> str:
    """The name of the one mode that is in use."""
    used = [name for name, value in modes.items() if value]
    if len(used) > 1:
        raise bad_arguments(f"{' and '.join(used)} cannot be combined. Pass only one.")
    if not used:
        raise bad_arguments(f"{needed_by} needs one of: {', '.join(modes)}.")
    return used[0]


def replacement(value: str | None, field: str) -> str:
    """New text, which may be empty but not missing."""
    if value is None:
        raise bad_arguments(f'`{field}` is missing. To delete the text, pass "".')
    return value


@cache
def _type_of(shape: type[Struct]) -> Any:
    return inspect.type_info(shape)


@cache
def _fields(shape: type[Struct]) -> dict[str, inspect.Type]:
    return {field.encode_name: _bare(field.type) for field in _type_of(shape).fields}


def _bare(kind: inspect.Type) -> inspect.Type:
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)
    return _bare(kind.types[0]) if isinstance(kind, inspect.UnionType) else kind


def _decoded(value: object, where: str) -> object:
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value, strict=False)
    except (ValueError, RecursionError) as error:
        raise bad_arguments(
            f"A string was given for {where}, and it is not JSON: {error}."
        ) from None


def _tidied(value: object, kind: inspect.Type, where: str) -> object:
    if isinstance(kind, inspect.StrType | inspect.LiteralType):
        if isinstance(value, str) and not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise bad_arguments(f"`{where}` holds half of a surrogate pair, which is not text.")
        return value
    value = _decoded(value, f"`{where}`")
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(kind, inspect.ListType):
        items = [value] if isinstance(value, dict) else value
        if isinstance(items, list):
            item = _bare(kind.item_type)
            return [_tidied(each, item, f"{where}[{index}]") for index, each in enumerate(items)]
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        fields, prefix, tidy = _fields(kind.cls), f"{where}." if where else "", {}
        for name, field in value.items():
            if name not in fields:
                known = ", ".join(fields)
                raise bad_arguments(
                    f"Unknown field `{prefix}{name[:60]}`. The fields are: {known}."
                )
            is_text = isinstance(fields[name], inspect.StrType)
            if field not in (None, [], {}) and (is_text or field != ""):
                tidy[name] = _tidied(field, fields[name], prefix + name)
        return {name: field for name, field in tidy.items() if field not in (None, [])}
    return value
