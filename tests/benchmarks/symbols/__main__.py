"""Prints the tables of docs/symbols.md."""

import argparse

from tests.benchmarks.symbols import breakages, comments, deletions, rescans, slips, spans
from tests.benchmarks.symbols.corpus import PROJECTS
from tests.benchmarks.symbols.tally import Run, print_head, print_row
from tests.benchmarks.symbols.timings import print_timings

_COMPILED = ["Python", "JavaScript", "TypeScript", "Go"]
_SPANS = ["Declarations", "equal", "refused", "wrong"]
_TABLES = {
    "spans": ("Spans against the compiler", spans.with_grammar, _COMPILED, _SPANS),
    "scanner": (
        "Top-level spans with tree-sitter off",
        spans.scanner_alone,
        ["Go", "Java", "JavaScript", "Rust", "C", "Python"],
        _SPANS,
    ),
    "half-typed": ("Spans in half-typed files", spans.half_typed, _COMPILED, _SPANS),
    "rescans": (
        "Scanning again after a random edit",
        rescans.edited,
        [*_COMPILED, "Rust", "Java", "C", "C++", "C#", "Ruby", "PHP", "Kotlin", "Lua", "Bash"],
        ["Edits", "reused", "scanned anew", "different"],
    ),
    "deletions": (
        "Deleting one declaration",
        deletions.deleted,
        list(PROJECTS),
        ["Deletions", "exact", "emptied a body", "refused", "wrong"],
    ),
    "comments": (
        "Attached comments",
        comments.attached,
        [language for language in PROJECTS if language not in ("Markdown", "JSON")],
        ["Commented declarations", "equal", "cut short", "too long"],
    ),
    "slips": (
        "Real declarations replaced by their next release's text",
        slips.replayed,
        [*_COMPILED, "JSON", "C"],
        ["Replacements", "accepted", "refused, and re-indented", "refused otherwise"],
    ),
    "breakages": (
        "Seeded breakages",
        breakages.seeded,
        [*_COMPILED, "JSON"],
        ["Breakages", "reported", "missed", "skipped"],
    ),
    "replay": (
        "Real changes between releases",
        breakages.replayed,
        [*_COMPILED, "JSON", "C"],
        ["Files", "quiet", "false alarm", "skipped"],
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", action="append", choices=[*_TABLES, "timings"])
    parser.add_argument("--language", action="append", choices=list(PROJECTS))
    parser.add_argument("--scale", type=float, default=1, help="of the usual sample")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--verbose", action="store_true", help="list the cases that fall short")
    options = parser.parse_args()
    run = Run(options.scale, options.seed, options.verbose)
    for name in options.table or ["timings", *_TABLES]:
        if name == "timings":
            print_timings(run)
            continue
        title, measure, languages, columns = _TABLES[name]
        print_head(title, ["Language", *(column.capitalize() for column in columns)])
        for language in languages:
            if language in (options.language or languages):
                print_row([language, *measure(language, run).cells(columns[1:])])


main()
