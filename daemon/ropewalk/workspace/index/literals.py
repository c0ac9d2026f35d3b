"""The literal texts that every match of a pattern holds, by which most files are ruled out.

A regex is read only as far as its syntax is plain. One with any rarer syntax requires nothing.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ropewalk.edits.request import Pattern

# A literal, or the branches of a choice, of which one has all its requirements met.
type Requirement = str | list[list[Requirement]]

_MOST_CHARACTERS = 4000
_MOST_GROUPS = 100
_TOKEN = re.compile(
    r"""(?sx)
      (?P<flags> \(\?[ims]+\) )
    | (?P<open> \( (?![?*]) | \(\? (?: [ims]*(?:-[ims]+)?: | > | P?<\w+> ) )
    | (?P<lookaround> \(\?<?[=!] )
    | (?P<close> \) )
    | (?P<bar> \| )
    | (?P<optional> (?: [*?] | \{0*(?:,[0-9]*)?(?<!\{)\} ) [?+]? )
    | (?P<repeat> (?: \+ | \{[0-9]+(?:,[0-9]*)?\} ) [?+]? )
    | (?P<varying> [.^$] | \\[AbBdDfmMnrsStvwWZ] | \\[pP]\{\w+\} | \\[1-9](?![0-9])
        | \[ \^?+ \]?+ (?: \\. | \[:[a-z]+:\] | [^][\\] )* \] )
    | (?P<literal> \\[^0-9A-Za-z] | \{(?![0-9,deis]) | [^\\[{(] )
    | (?P<unknown> . )"""
)
# An atom that can neither match a line's ending, nor tell one line from another.
_WITHIN_A_LINE = re.compile(
    r"""(?x) [.^$] | \\[bBdmMStw1-9]
    | \[ (?!\^) (?: \\[^0-9A-Za-z\0-\x1f] | \\[dw] | \\t(?!-) | [^\0-\x1f\[\\] )*"""
)
_LINE_FLAG = re.compile(r"\(\?[im]*[s-].*")
_CASELESS_FLAG = re.compile(r"\(\?[ms]*i")


class Literals(NamedTuple):
    """What a text must hold to have a match; with `ignore_case`, in any case."""

    requirements: list[Requirement]
    ignore_case: bool
    # Whether each line can be matched without the others.
    is_by_line: bool = False

    @property
    def anchors(self) -> list[str]:
        """Some literals of which every match has one; none if there are no such."""
        return _anchors(self.requirements)

    def narrow[Item](
        self, items: Sequence[Item], holding: Callable[[Sequence[Item], str], Sequence[Item]]
    ) -> Sequence[Item]:
        """The items that may have a match. `holding` gives those that may hold one literal."""
        return _narrowed(self.requirements, items, holding)


def literals_of(pattern: Pattern) -> Literals:
    """The literals of a text, or of a valid regex."""
    if not pattern.regex:
        return Literals([pattern.text], pattern.ignore_case, "\n" not in pattern.text)
    ignore_case = pattern.ignore_case or bool(_CASELESS_FLAG.search(pattern.text))
    if not (tokens := tokens_of(pattern)):
        return Literals([], ignore_case)
    return Literals(_group(iter(tokens)), ignore_case, all(map(_is_within_a_line, tokens)))


def tokens_of(pattern: Pattern) -> list[re.Match[str]]:
    """A valid regex's tokens, each in a group named for its kind; none if it has rarer syntax."""
    if len(pattern.text) > _MOST_CHARACTERS or pattern.text.count("(") > _MOST_GROUPS:
        return []
    tokens = [*_TOKEN.finditer(pattern.text)]
    for before, kind in pairwise(["open", *(token.lastgroup for token in tokens)]):
        is_quantifier = kind in ("optional", "repeat")
        if kind == "unknown" or (is_quantifier and before not in ("literal", "varying", "close")):
            return []
    return tokens


def has_line_flag(token: re.Match[str]) -> bool:
    """Whether a token may change what `.`, `^` or `$` means."""
    return bool(_LINE_FLAG.fullmatch(token[0]))


def _is_within_a_line(token: re.Match[str]) -> bool:
    if token.lastgroup == "varying":
        return bool(_WITHIN_A_LINE.fullmatch(token[0]))
    return token[0][-1] != "\n" and not has_line_flag(token)


def _anchors(requirements: list[Requirement]) -> list[str]:
    choices = [
        [each] if isinstance(each, str) else [one for branch in each for one in _anchors(branch)]
        for each in requirements
    ]
    return max(choices, key=lambda literals: min(map(len, literals)), default=[])


def _group(tokens: Iterator[re.Match[str]]) -> list[Requirement]:
    """Reads to the end of a group or of the regex."""
    branches: list[list[Requirement]] = []
    # The literal so far, and what the last atom requires if that was a group.
    found, run, inner = list[Requirement](), "", list[Requirement]()
    for token in tokens:
        kind = token.lastgroup
        if kind == "close":
            break
        if kind == "optional":
            run, inner = run[:-1], []
        found += inner
        inner = []
        if kind == "literal":
            run += token[0][-1]
            continue
        found, run = [*found, run], ""
        if kind == "open":
            inner = _group(tokens)
        elif kind == "lookaround":
            _group(tokens)
        elif kind == "bar":
            branches, found = [*branches, found], []
    branches = [[*filter(None, each)] for each in [*branches, [*found, *inner, run]]]
    if len(branches) == 1:
        return branches[0]
    return [branches] if all(branches) else []


def _narrowed[Item](
    requirements: list[Requirement],
    items: Sequence[Item],
    holding: Callable[[Sequence[Item], str], Sequence[Item]],
) -> Sequence[Item]:
    # A long literal is likely to be rare, and so leaves the least for the others to look through.
    for each in sorted(requirements, key=lambda each: -len(each) if isinstance(each, str) else -3):
        if isinstance(each, str):
            items = holding(items, each)
        else:
            kept = {item for branch in each for item in _narrowed(branch, items, holding)}
            items = [item for item in items if item in kept]
    return items
