"""The comment that goes with a declaration, against the comments that Pygments' lexers see."""

import re
from pathlib import Path

from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, String

from ropewalk_buffers import Snapshot
from ropewalk_symbols import Source
from tests.benchmarks.symbols.corpus import sample
from tests.benchmarks.symbols.tally import Run, Tally

_LEXERS = {".h": "cpp", ".vue": "html", ".bash": "bash"}
_DECORATOR = re.compile(rb"\s*(?:@|#?\[)")
# What the manual says is no doc comment.
_ABOUT_THE_FILE = re.compile(
    rb"(?i)copyright|spdx-|@license|^\s*(?:#!|//!|/\*!|/// *<ref|# *frozen_string|#.*coding[:=])"
    rb"|^\s*(?://|#) *(?:MARK:|#?(?:end)?region)",
    re.MULTILINE,
)


def attached(language: str, run: Run) -> Tally:
    """A declaration's preamble must begin where the run of comment lines above it does."""
    tally = Tally(run, "equal")
    for path in sample(language, run.sized(100), run.seed):
        text = path.read_bytes().replace(b"\r\n", b"\n")
        snapshot, lines = Snapshot(text), text.split(b"\n")
        is_comment = _comment_lines(path, text)
        for each in Source(str(path), snapshot).outline():
            lead = snapshot.rope.line_of(each.lead)
            if text[snapshot.rope.line_start(lead) : each.lead].strip():
                continue  # it shares its line with other code
            rows = range(lead, each.first_line - 1)
            code = expected = next(
                (r for r in rows if _DECORATOR.match(lines[r]) and not is_comment[r]), rows.stop
            )
            while expected and is_comment[expected - 1]:
                expected -= 1
                if lines[expected].lstrip().startswith(b"/**"):
                    break
            if min(expected, lead) == code or _ABOUT_THE_FILE.search(
                b"\n".join(lines[expected:code])
            ):
                continue
            outcome = (
                "equal" if lead == expected else "cut short" if lead > expected else "too long"
            )
            tally.add(outcome, (f"{path}:{each.first_line}", lead + 1, expected + 1))
    return tally


def _comment_lines(path: Path, text: bytes) -> list[bool]:
    """For each line, whether it holds a comment, or part of one, and nothing else."""
    name = _LEXERS.get(path.suffix)
    lexer = get_lexer_by_name(name) if name else get_lexer_for_filename(path.name)
    lexer.stripnl = False
    lines: list[set[bool]] = [set()]
    for token, value in lexer.get_tokens(text.decode(errors="replace")):
        is_code = token in Comment.Preproc or token in Comment.PreprocFile
        comment = (token in Comment and not is_code) or (
            token in String.Doc and path.suffix != ".py"
        )
        parts = value.split("\n")
        for index, part in enumerate(parts):
            lines += [set()] * bool(index)
            if part.strip() or (comment and 0 < index < len(parts) - 1):
                lines[-1].add(comment)
    return [kinds == {True} for kinds in lines]
