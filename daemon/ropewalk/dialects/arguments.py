"""Parses arguments as models send them: an odd form with one meaning passes, others are named."""

import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct, inspect

from ropewalk.dialects.spellings import COMMENTARY, folded, spellings_of
from ropewalk.edits.refusal import Refusal

PICK_BY_OCCURRENCE = ", or pass `occurrence` with a number from this list"
# Some models fill in every field, with the least value that the schema allows.
PICK_BESIDE_FILLERS = (
    f"{PICK_BY_OCCURRENCE}. Beside filled-in unused fields, `occurrence` 1 counts as filled in "
    "too, so to pick the first match leave those fields out"
)

# Arguments as they were sent.
Given = dict[str, Any]
_REVISION = re.compile(r"\[?\s*(?:revision\s*)?(?:sha256:)?([0-9a-f]{6,64})\s*\]?")


def bad_arguments(message: str) -> Refusal:
    """The refusal for arguments that make no sense, whatever the file holds."""
    return Refusal("bad_arguments", message)


def parse_arguments[Shape: Struct](
    arguments: object, shape: type[Shape], path_field: str, unlisted: tuple[str, ...] = ()
) -> Shape:
    """The arguments as a typed value. Errors use the schema's names, and none that is `unlisted`.

    If `shape` has a static method `reshaped`, that is first given the arguments under their own
    names, to rewrite forms that are peculiar to its tool.
    """
    value = _decoded({} if arguments is None else arguments, "the arguments")
    tidy = _Tidier(path_field, unlisted).tidied(value, _type_of(shape), "")
    try:
        return msgspec.convert(tidy, shape)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`").replace("`path`", f"`{path_field}`")
        raise bad_arguments(f"Bad arguments: {cause.replace(' | null', '')}.") from None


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


def with_single_edit(given: Given, shape: type[Struct], item: type[Struct]) -> Given:
    """The arguments, with the fields of an `item` that stand at the top moved into `edits`."""
    fields, spellings = _fields(shape), _spellings(item)
    stray = [name for name in given if name not in fields and folded(name) in spellings]
    if not stray:
        return given
    rest = {name: field for name, field in given.items() if name not in stray}
    if not any(given[name] for name in stray):
        return rest
    if rest.get("edits"):
        raise bad_arguments(f"`{stray[0]}` cannot stand beside `edits`. Put each edit in `edits`.")
    shared = {name: rest.pop(name) for name in _fields(item) if name in rest}
    return rest | {"edits": [shared | {name: given[name] for name in stray}]}


@cache
def _type_of(shape: type[Struct]) -> Any:
    return inspect.type_info(shape)


@cache
def _fields(shape: type[Struct]) -> dict[str, inspect.Type]:
    return {field.encode_name: _bare(field.type) for field in _type_of(shape).fields}


@cache
def _required(shape: type[Struct]) -> list[str]:
    return [field.encode_name for field in _type_of(shape).fields if field.required]


@cache
def _spellings(shape: type[Struct]) -> dict[str, str]:
    return spellings_of(_fields(shape))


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


class _Tidier:
    """Rewrites a call's arguments into the names and types of its schema."""

    def __init__(self, path_field: str, unlisted: tuple[str, ...]) -> None:
        self._path_field = path_field
        self._unlisted = unlisted

    def tidied(self, value: object, kind: inspect.Type, where: str) -> object:
        if isinstance(kind, inspect.StrType | inspect.LiteralType):
            if isinstance(value, str) and not value.isascii() and _has_surrogate(value):
                raise bad_arguments(f"`{where}` holds half of a surrogate pair, which is not text.")
            return value
        value = _decoded(value, f"`{where}`")
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(kind, inspect.ListType):
            items = [value] if isinstance(value, dict) else value
            if isinstance(items, list):
                item = _bare(kind.item_type)
                return [self.tidied(each, item, f"{where}[{i}]") for i, each in enumerate(items)]
        if isinstance(kind, inspect.StructType) and isinstance(value, dict):
            return self._object(value, kind, f"{where}." if where else "")
        return value

    def _object(self, given: Given, kind: inspect.StructType, prefix: str) -> Given:
        fields, tidy = _fields(kind.cls), {}
        if not given.keys() <= fields.keys():
            given = self._respelled(given, kind, prefix)
        if reshaped := getattr(kind.cls, "reshaped", None):
            given = reshaped(given)
        for name, field in given.items():
            if name not in fields:
                raise bad_arguments(
                    f"Unknown field `{prefix}{name[:60]}`. The fields are: {self._listed(fields)}."
                )
            is_text = isinstance(fields[name], inspect.StrType)
            if field not in (None, [], {}) and (is_text or field != ""):
                tidy[name] = self.tidied(field, fields[name], prefix + self._shown(name))
        tidy = {name: field for name, field in tidy.items() if field not in (None, [])}
        if missing := [name for name in _required(kind.cls) if name not in tidy]:
            names = " and ".join(f"`{prefix}{self._shown(name)}`" for name in missing)
            raise bad_arguments(f"Missing {names}. The fields are: {self._listed(fields)}.")
        return tidy

    def _respelled(self, given: Given, kind: inspect.StructType, prefix: str) -> Given:
        spellings, own = _spellings(kind.cls), dict[str, Any]()
        for name, field in given.items():
            if name in COMMENTARY and name not in spellings and not kind.forbid_unknown_fields:
                continue
            meant = spellings.get(folded(name), name)
            if own.get(meant) in (None, ""):
                own[meant] = own.get(meant) if field is None else field
            elif field not in (None, "", own[meant]):
                shown = prefix + self._shown(meant)
                what = "paths" if meant == "path" else "values"
                raise bad_arguments(f"Two different {what} were given for `{shown}`. Pass one.")
        # One replacement is what an edit expects anyway, unless it is to replace every match.
        if own.get("expected_replacements") == 1 and not any(
            field for name, field in own.items() if folded(name) == "replaceall"
        ):
            del own["expected_replacements"]
        return own

    def _shown(self, name: str) -> str:
        return self._path_field if name == "path" else name

    def _listed(self, fields: Iterable[str]) -> str:
        return ", ".join(self._shown(name) for name in fields if name not in self._unlisted)


def _has_surrogate(text: str) -> bool:
    try:
        text.encode()  # ten times as fast as a search
    except UnicodeEncodeError:
        return True
    return False
