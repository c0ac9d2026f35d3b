"""Nothing that rules out a text or a line changes what a pattern finds, on random patterns."""

import random

import pytest
import regex

from ropewalk.edits.request import Pattern
from ropewalk.workspace.index import sieve
from ropewalk.workspace.index.literals import literals_of
from ropewalk.workspace.index.search import Query
from ropewalk.workspace.index.shapes import shape_of
from ropewalk.workspace.index.vocabulary import vocabulary_of, words_of
from ropewalk.workspace.index.workers import InProcess

LETTERS = [*"aaabbbAkKsiI_1  \n\n-.{}]éÉß中", "ab", "ss", "\u212a", "\u017f", "\u0130", "\u0131"]
SYNTAX = r"""
    . ^ $ | | ( ( ) ) ) (?: (?: (?i) (?i: (?-i: (?s) (?s: (?-m: (?x) (?f) (?V1) (?= (?! (?<= (?<!
    (?> (?P<n> (?<m> (?# (?| (?(1) (*SKIP) (*F) ? ? * * + + *? ++ {0} {1} {2} {0,1} {,2} {1,} {,} {00}
    {e<=1} {i} {1<=d<=2} [ab] [^a] []a] [^]a] [a\]b] [[:alpha:]b] [[:space:]] [\s] [\t-a] [\w.] [ ] [^
    $ $ {2,} {3} {2,3}+ [^\W_] [^k] [a-k] [^\0-~] [a\t] \t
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
        texts += [
            text.encode("ascii", "ignore").decode() for text in texts
        ]  # shapes rule these out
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


@pytest.mark.parametrize(
    ("source", "matching", "other"),
    [
        (r"[ \t]+$", "a = 1\t", "  a = 1"),
        (r"(\d{4})-(\d\d)", "on 2024-05-01", "555-01 and 2024"),
        (r"\d+\.\d+", "\u0663.\u0663", "1. 2"),
        (r"(?i)\b[0-9a-f]{7,40}\b", "at E77E0A5", "a facade"),
        (r"^.{81,}$", "x" * 81, "x" * 80),
        ("[à-ü]", "café", "cafe"),
    ],
)
def test_a_regex_with_no_word_is_run_only_on_lines_of_its_shape(source, matching, other):
    pattern, filler = Pattern(source, regex=True), f"{other}\n" * 200
    texts = [text.encode() for text in (filler, filler + matching, f"{matching}\n{filler}")]
    excerpts = sieve.Sieve(literals_of(pattern), texts).excerpts(shape_of(pattern))
    lines = {index: excerpt.text.decode() for index, excerpt in excerpts.items()}
    assert lines == {1: matching, 2: f"{matching}\n"}
    assert [*Query(InProcess(), pattern).counts(texts)] == [
        0,
        *[len(regex.findall(source, matching))] * 2,
    ]


@pytest.mark.parametrize("source", ["$", "^$", r"\s*$", r"\s$", r"\n$", "x?$"])
@pytest.mark.parametrize("text", ["", "\n", "a", "a\n", "a\n\n", "a \n\nb"])
def test_a_shape_changes_no_match_at_the_end_of_a_text(source, text, monkeypatch):
    monkeypatch.setattr(sieve, "_LINE_BYTES", 1)
    pattern, data = Pattern(source, regex=True), text.encode()
    query = Query(InProcess(), pattern)
    assert [*query.counts([data])] == [len(query.replacements([data], "")[0])]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"(?i:x)[^k]\d", "xK1"),
        (r"(?s)\d.\d", "1\n2"),
        (r"-\d{2,}-", "-123-"),
        (r"-\d{200}-", f"-{'1' * 200}-"),
        (r"(?!\d\d)\w", "a"),
    ],
)
def test_a_shape_asks_no_more_than_its_regex(source, text):
    assert [*Query(InProcess(), Pattern(source, regex=True)).counts([text.encode()])] == [1]
