"""The `exact` dialect: `Edit`, with unique texts and nothing else."""

from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.dialects.arguments import Given, with_single_edit
from ropewalk.dialects.companions import Insist, Path, companions, read_tool
from ropewalk.dialects.tool import Dialect, Tool
from ropewalk.edits.request import Edit, Request, Section, Text

_DESCRIPTION = """\
Change an existing file by exact replacement, unsaved editor text included. Each `oldText` must \
occur once in the file as it is before the call, whitespace and all, and no two may overlap. Put \
several changes in one call: all apply or none. An empty `newText` deletes. After "String not \
found", copy the text that the refusal shows, or read again. After "Found multiple times", add \
surrounding lines. Do not turn to `write` because an edit was refused."""


class _ExactEdit(Struct, rename="camel"):
    old_text: Annotated[str, Meta(description="Exact text, without line numbers")]
    new_text: str
    replace_all: bool = False


class _ExactArguments(Struct):
    path: Path
    edits: Annotated[list[_ExactEdit], Meta(min_length=1)]
    insist: Insist | None = None
    dry_run: bool = False

    @staticmethod
    def reshaped(given: Given) -> Given:
        return with_single_edit(given, _ExactArguments, _ExactEdit)


def _translate(given: _ExactArguments) -> Request:
    edits = tuple(
        Edit(Text(item.old_text, every=item.replace_all), item.new_text, f"edits[{index}]")
        for index, item in enumerate(given.edits)
    )
    return Request((Section(given.path, edits),), dry_run=given.dry_run, insist=given.insist)


DIALECT = Dialect(
    "exact",
    Tool(
        "Edit", _DESCRIPTION, _ExactArguments, _translate, unlisted_fields=("replaceAll", "dry_run")
    ),
    read_tool(),
    companions(),
)
