"""How often a real change to a declaration is refused as a slip."""

import random
from collections import Counter

from ropewalk_buffers import Snapshot
from ropewalk_symbols import Declaration, Source, SymbolError
from tests.benchmarks.symbols.corpus import changed_files
from tests.benchmarks.symbols.tally import Run, Tally

_MOST_PER_FILE = 20


def replayed(language: str, run: Run) -> Tally:
    """Every other text is sent with its first line's indentation, and every third renamed."""
    tally, draw, pairs = Tally(run, "accepted"), random.Random(run.seed), changed_files(language)
    for earlier, later in draw.sample(pairs, min(run.sized(500), len(pairs))):
        old_text, new_text = earlier.read_bytes(), later.read_bytes()
        source = Source(str(earlier), Snapshot(old_text))
        successors = _unique(Source(str(later), Snapshot(new_text)).outline())
        changed = [
            (old, new)
            for name, old in _unique(source.outline()).items()
            if (new := successors.get(name))
            and old_text[old.lead : old.end] != new_text[new.lead : new.end]
        ]
        for old, new in draw.sample(changed, min(len(changed), _MOST_PER_FILE)):
            number, text = tally.counts.total(), new_text[new.lead : new.end]
            if number % 3 == 0:
                at = new.name_end - new.lead - (new.kind == "key")
                text = text[:at] + b"2" * text[at - 1 : at].isalnum() + text[at:]
            if (keywords := new.grouping.keywords) and not old.grouping.keywords:
                at = new.start - new.lead  # it has joined a group, which now holds its `const`
                text = text[:at] + new_text[slice(*keywords)] + b" " + text[at:]
            margin = new_text[new_text.rfind(b"\n", 0, new.lead) + 1 : new.lead]
            moved = margin != old_text[old_text.rfind(b"\n", 0, old.lead) + 1 : old.lead]
            try:
                source.replace(old, margin * (number % 2 and margin.isspace()) + text)
            except SymbolError as error:
                if error.code == "slip":
                    tally.add(
                        "refused, and re-indented" if moved else "refused otherwise",
                        (f"{earlier}:{old.first_line}", text[:100], str(error)[:130]),
                    )
                continue
            tally.add("accepted")
    return tally


def _unique(outline: list[Declaration]) -> dict[str, Declaration]:
    counts = Counter(each.qualified_name for each in outline)
    return {d.qualified_name: d for d in outline if d.sure and counts[d.qualified_name] == 1}
