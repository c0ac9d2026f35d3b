"""Warns that the new text shares a quote's wrong indentation.

A retry that mends only the quote would land, and move the code into another block.
"""

from collections import Counter

from ropewalk.edits.diagnosis.differences import counted_blanks
from ropewalk.edits.diagnosis.folding import fold


def new_text_warning(quoted: str, found: str, new: str, *, whole_lines: bool) -> list[str]:
    """A sentence on `new`, if `quoted` is indented unlike `found` and `new` is not put right."""
    # A quote that opens with text may begin anywhere in its line, and the new text likewise.
    skip = int(not whole_lines and not quoted[:1].isspace())
    yours, theirs, own = (_indented(text.split("\n")[skip:]) for text in (quoted, found, new))
    in_file = dict(theirs)
    pairs = [(lead, in_file[key]) for key, lead in yours if key in in_file]
    if [key for key, _ in yours] == [key for key, _ in theirs] or (
        not pairs and len(yours) == len(theirs)
    ):
        pairs = [(mine[1], real[1]) for mine, real in zip(yours, theirs, strict=True)]
    wrong = [(lead, indent) for lead, indent in pairs if lead != indent]
    if not own or 2 * len(wrong) <= len(pairs):
        return []
    lines = "each line after its first" if skip else "each of its lines"
    leads = [lead for _, lead in own]
    shift = Counter(_shift(*pair) for pair in wrong).most_common(1)[0][0]
    if shift is None:
        unit = "\t" if any("\t" in indent for _, indent in wrong) else " "
        if all(not lead.strip(unit) for lead in leads):
            return []
        name = "tabs" if unit == "\t" else "spaces"
        return [f"New text: it has the same fault. Indent it with {name}, as the file does."]
    is_short, blanks = shift
    least, quoted_least = min(map(len, leads)), min(len(lead) for lead, _ in pairs)
    if least == min(len(indent) for _, indent in pairs) != quoted_least:
        return []
    amount = counted_blanks(blanks)
    verb = "is" if least == quoted_least else "may be"
    fault, remedy = (
        ("short", f"Add {amount} to") if is_short else ("too deep", f"Take {amount} off")
    )
    return [
        f"New text: it {verb} {amount} {fault} as well. {remedy} {lines} too, or the code will "
        "land at the wrong depth."
    ]


def _indented(lines: list[str]) -> list[tuple[str, str]]:
    """Each line that is not blank, folded, with its indentation."""
    return [(key, line[: -len(line.lstrip(" \t"))]) for line in lines if (key := fold(line))]


def _shift(lead: str, indent: str) -> tuple[bool, str] | None:
    """Whether a quote's `lead` is short of the file's, and by what; None if they differ in kind."""
    shorter, longer = sorted((lead, indent), key=len)
    if longer.endswith(shorter):
        return lead == shorter, longer.removesuffix(shorter)
    return (lead == shorter, longer.removeprefix(shorter)) if longer.startswith(shorter) else None
