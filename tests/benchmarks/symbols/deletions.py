"""Deleting a declaration must take out just it and its children, and break nothing."""

import random
import re
from collections import Counter
from pathlib import Path

from ropewalk_buffers import Change, Snapshot
from ropewalk_symbols import Declaration, Source, SymbolError
from ropewalk_symbols.languages import language_of
from ropewalk_symbols.parsing.grammars import errors, parse
from tests.benchmarks.symbols.corpus import sample
from tests.benchmarks.symbols.oracles import is_valid
from tests.benchmarks.symbols.tally import Run, Tally

_PER_LANGUAGE = 600
_HAS_ORACLE = (".py", ".js", ".ts", ".tsx", ".go", ".json")


def deleted(language: str, run: Run) -> Tally:
    tally, draw = Tally(run, "exact"), random.Random(run.seed)
    paths = sample(language, run.sized(150), run.seed)
    for path in paths:
        before = Snapshot(path.read_bytes())
        source = Source(str(path), before)
        outline = source.outline()
        for each in draw.sample(outline, min(len(outline), run.sized(_PER_LANGUAGE) // len(paths))):
            outcome, detail = _delete(path, before, outline, each)
            tally.add(outcome, (f"{path}:{each.first_line}", each.qualified_name, detail))
    return tally


def _delete(
    path: Path, before: Snapshot, outline: list[Declaration], target: Declaration
) -> tuple[str, object]:
    source = Source(f"unlisted/{path.name}", before)  # so that `find` cannot lean on the outline
    column = target.name_start - before.rope.line_start(target.first_line - 1) + 1
    try:
        found = source.find(f"{target.qualified_name}@{target.first_line}:{column}")
        after = before.apply(Change(source.replace(found, b"").splices))
    except SymbolError as error:
        return "refused", str(error)
    kept = Counter(
        (each.qualified_name, each.kind)
        for each in outline
        if each != target and not (target.start <= each.start and each.end <= target.end)
    )
    left = Counter((each.qualified_name, each.kind) for each in Source(str(path), after).outline())
    if left == kept and _errors(path, after) <= _errors(path, before):
        return "exact", ""
    if _empties_a_body(path, before, target):
        return "emptied a body", ""
    return "wrong", (list(left - kept)[:3], list(kept - left)[:3])


def _errors(path: Path, snapshot: Snapshot) -> int:
    if path.suffix in _HAS_ORACLE:
        # V8 would also object to exporting the deleted name, so TypeScript's parser reads scripts.
        return not is_valid(Path(re.sub(r"\.js$", ".jsx", path.name)), bytes(snapshot.rope))
    language, text = language_of(str(path)), bytes(snapshot.rope)
    if language.embedded:
        language, text = language.embedded(text)
    return len(errors(parse(language, text).root_node))


def _empties_a_body(path: Path, before: Snapshot, target: Declaration) -> bool:
    """Whether it was the only statement of a Python or shell block, or of a YAML list item."""
    if path.suffix not in (".py", ".sh", ".bash", ".yml"):
        return False
    rope = before.rope
    first, last = rope.line_of(target.lead), target.last_line
    above, below = (
        [line for line in part.split(b"\n") if re.match(rb"\s*[^\s#]", line)]
        for part in (rope.lines(0, first), rope.lines(last, rope.line_count))
    )
    depth = target.lead - rope.line_start(first)
    return all(len(line) - len(line.lstrip()) < depth for line in above[-1:] + below[:1])
