"""What a call gives back: text for the model, and fields for programs."""

from msgspec import Struct

_REVISION_DIGITS = 12


class FileAnswer(Struct, omit_defaults=True):
    """One file of an answer.

    `ranges` are the changed lines, from 1 and inclusive. A deletion is an empty range.
    """

    path: str
    revision: str | None = None
    tag: str | None = None
    ranges: list[tuple[int, int]] = []
    on_disk: bool = True


class Answer(Struct, omit_defaults=True):
    """A call's result. `code` names a refusal's cause; `operation` is the id to undo it by."""

    ok: bool
    text: str
    code: str | None = None
    operation: int | None = None
    files: list[FileAnswer] = []
    diff: str | None = None
    syntax_errors: list[dict[str, str | int]] = []
    new_errors: list[dict[str, str | int]] = []
    paths: list[str] = []
    operations: list[dict[str, str | int]] = []
    # By path, the lines of `text` that tell of errors there, for an adapter whose host may hide it.
    lines_about: dict[str, list[str]] = {}


def short_revision(digest: str) -> str:
    """The digits of a digest that answers show."""
    return digest[:_REVISION_DIGITS]


def revision_line(revision: str) -> str:
    """The line that ends a view."""
    return f"[revision sha256:{revision}]"
