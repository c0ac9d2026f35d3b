"""Nothing that rules out a text or a line changes what a pattern finds, on random patterns."""

import random

import pytest
import regex

from ropewalk.edits.request import Pattern
from ropewalk.workspace.index import sieve
from ropewalk.workspace.index.literals import literals_of
from ropewalk.workspace.index.search import Query
from ropewalk.workspace.index.vocabulary import vocabulary_of, words_of
from ropewalk.workspace.index.workers import InProcess

LETTERS = [*"aaabbbAkKsiI_1  \n\n-.{}]éÉß中", "ab", "ss", "\u212a", "\u017f", "\u0130", "\u0131"]
SYNTAX = r"""
    . ^ $ | | ( ( ) ) ) (?: (?: (?i) (?i: (?-i: (?s) (?s: (?-m: (?x) (?f) (?V1) (?= (?! (?<= (?<!
    (?> (?P<n> (?<m> (?# (?| (?(1) (*SKIP) (*F) ? ? * * + + *? ++ {0} {1} {2} {0,1} {,2} {1,} {,} {00}
    {e<=1} {i} {1<=d<=2} [ab] [^a] []a] [^]a] [a\]b] [[:alpha:]b] [[:space:]] [\s] [\t-a] [\w.] [ ] [^
    \w \W \d \D \s \S \b \B \A \Z \n \. \\ \( \- \1 \141 \x61 \p{Lu} \P{L} \pL \K \G \m \M \R \X
""".split()  # noqa: SIM905


def plain_matches(pattern, text):
    """Where each match that is not empty starts, in bytes; None if any is empty."""
    source = pattern.text if pattern.regex else regex.escape(pattern.text)
    found = list(regex.finditer(source, text, regex.M | (regex.I * pattern.ignore_case)))
    return [len(text[: m.start()].encode()) for m in found] if all(m[0] for m in found) else None


def random_pattern(draw):
    is_regex = draw.random() < 0.85
    while True:
        parts = [
            draw.choice(SYNTAX if is_regex and draw.random() < 0.45 else LETTERS)
            for _ in range(draw.randint(1, 8 if is_regex else 3))
        ]
        try:
            regex.compile("".join(parts) if is_regex else "")
        except Exception:
            continue
        return Pattern("".join(parts), regex=is_regex, ignore_case=draw.random() < 0.3)


def passes_vocabulary(pattern, text):
    literals = literals_of(pattern)

    def holding(items, literal):
        words = words_of(literal, ignore_case=literals.ignore_case)
        return [item for item in items if all(word in item for word in words)]

    return bool(literals.narrow([vocabulary_of(text.encode())], holding))


def test_a_query_finds_what_the_regex_alone_finds(scale, monkeypatch):
    monkeypatch.setattr(sieve, "_LINE_BYTES", 1)  # so that lines are taken out of short texts too
    draw, with_matches, ruled_out = random.Random(1), 0, 0
    for _ in range(scale(2500, 150_000)):
        pattern = random_pattern(draw)
        letters = [*LETTERS, *pattern.text * 4]
        texts = ["".join(draw.choices(letters, k=draw.randint(1, 40))) for _ in range(8)]
        expected = [plain_matches(pattern, text) for text in texts]
        if None in expected:
            continue
        query = Query(InProcess(), pattern, seconds=600)
        counts = list(query.counts([text.encode() for text in texts]))
        assert counts == [*map(len, expected)], (pattern, texts)
        for text, starts in zip(texts, expected, strict=True):
            if starts:
                rows = sorted({text.encode().count(b"\n", 0, start) for start in starts})
                if pattern.regex or "\n" not in pattern.text:
                    assert [hit.row for hit in query.hits(text.encode())] == rows, (pattern, text)
                assert passes_vocabulary(pattern, text), (pattern, text)
            with_matches += bool(starts)
            ruled_out += not passes_vocabulary(pattern, text)
    assert with_matches > 2000 < ruled_out


@pytest.mark.parametrize(
    ("source", "matching", "other"),
    [
        (r"def\s+\w*_cache\(", "def  x_cache(", "def x_cached("),
        (r"\b(TODO|FIXME):", "FIXME:", "FIX ME: to do"),
        (r"(?i)class \w+error", "Class KeyError", "subclassed errors"),
        (r"interface\{\}|map\[string]", "map[string]", "map[strings]"),
    ],
)
def test_usual_regexes_rule_out_texts(source, matching, other):
    assert passes_vocabulary(Pattern(source, regex=True), matching)
    assert not passes_vocabulary(Pattern(source, regex=True), other)
