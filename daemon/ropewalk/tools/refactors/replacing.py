"""The `replace` tool: every match of a text or a regex, in many files at once."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise, zip_longest

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan, Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Edit, Pattern, Replace, Request, Section, Splices
from ropewalk.edits.resolve.endings import Endings
from ropewalk.edits.resolve.matching import not_found
from ropewalk.edits.resolve.resolution import resolve
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.refactors.transaction import MOST_FILES, transact
from ropewalk.tools.searching.hits import shortened, why_no_match
from ropewalk.tools.searching.scope import Scope
from ropewalk.tools.wording import counted, first_few
from ropewalk.workspace.access import Location
from ropewalk.workspace.commit.pipeline import Intent, Outcome
from ropewalk.workspace.index.patterns import MOST_MATCHES
from ropewalk.workspace.index.search import Query
from ropewalk_buffers import Splice

_SECONDS = 30.0
_HINT_SECONDS = 1.0
_MOST_LINES_SOUGHT = 3
_SAMPLES = 3
_DRY_RUN_SAMPLES = 6
_SAMPLE_BYTES = 90
_MOST_LISTED = 40
_MOST_INSPECTED = 1000
_WORD_REACH = 40
_WORD_START = re.compile(r"\w*")
_WORD_END = re.compile(r"\w*\Z")


def replace(context: Context, request: Replace) -> Answer:
    """Finds the files without a lock, and then their matches again under their locks."""
    try:
        return _Replacement(context, request).run()
    except TimeoutError:
        raise Scope(context).timeout() from None


class _Replacement:
    """One call. `_found` holds the splices of its latest attempt, by real path."""

    def __init__(self, context: Context, request: Replace) -> None:
        self._context = context
        self._request = request
        self._scope = Scope(context)
        self._query = Query(
            context.workspace.pattern_workers,
            request.pattern,
            seconds=_SECONDS,
            literal_endings=context.literal_endings,
        )
        self._found: dict[str, list[Splice]] = {}
        self._off_limits: list[str] = []

    def run(self) -> Answer:
        request = self._request
        self._scope.choose(request.path, request.glob, self._query)
        intent = Intent(self._places(), self._plan, preview=request.dry_run)
        return transact(self._context, intent, self._summary, request.insist)

    def _places(self) -> dict[str, Location]:
        """The files that have a match and may be changed."""
        scope, places, refusals, total = self._scope, {}, [], 0
        for path, count in scope.counts(self._query):
            try:
                places[path] = self._context.caller.access.locate(path, writing=True)
            except Refusal as refusal:
                refusals.append(refusal)
                self._off_limits.append(scope.name(path))
            if (total := total + count) > MOST_MATCHES or len(places) > MOST_FILES:
                raise Refusal(
                    "too_large",
                    f"One call replaces at most {MOST_MATCHES:,} matches in {MOST_FILES:,} files. "
                    "Narrow `path` or `glob`.",
                )
        if scope.has_slow_ones:
            raise scope.timeout()
        if refusals and not places:
            raise refusals[0]
        if not places and self._request.expect != 0:
            raise self._no_match()
        return places

    def _no_match(self) -> Refusal:
        scope, pattern = self._scope, self._request.pattern
        causes = why_no_match(self._context, scope, pattern, self._request.glob)
        if not causes and not pattern.regex and (path := self._file_meant()):
            file = scope.open(path)
            if file and pattern.text.encode() not in bytes(file.snapshot.rope):
                endings = Endings(file.snapshot.rope, literal=self._context.literal_endings)
                new = endings.quoted(self._request.new)
                return not_found(file, endings.quoted(pattern.text), "`old`", new)
        what = "`old` as a whole word" if pattern.word else "`old`"
        message = f"No match for {what} in {counted(len(scope.paths), 'file')}."
        return Refusal("not_found", " ".join([message, *causes, *scope.notes()]))

    def _file_meant(self) -> str | None:
        """The only file in scope, or else the only one that has one of a quote's longest lines."""
        scope, lines = self._scope, self._request.pattern.text.splitlines()
        if len(scope.paths) == 1:
            return scope.paths[0]
        telling = sorted(filter(None, map(str.strip, lines)), key=len, reverse=True)
        with suppress(TimeoutError):
            for line in telling[:_MOST_LINES_SOUGHT] if len(lines) > 1 else ():
                workers = self._context.workspace.pattern_workers
                query = Query(workers, Pattern(line), seconds=_HINT_SECONDS)
                if len(found := list(islice(scope.counts(query), 2))) == 1:
                    return found[0][0]
        return None

    def _plan(self, files: Mapping[str, FileState]) -> Plan:
        request, literal = self._request, self._context.literal_endings
        texts = [bytes(file.snapshot.rope) for file in files.values()]
        found = zip(files.values(), self._query.replacements(texts, request.new), strict=True)
        self._found = {f.path: with_endings(f, each, literal) for f, each in found if each}
        total = sum(map(len, self._found.values()))
        if request.expect not in (None, total):
            message = f"`expect` is {request.expect:,}, but `old` has {self._totals()}:"
            raise Refusal("unexpected_count", "\n".join([message, *self._by_file({})]))
        if not total and request.expect != 0:
            raise self._no_match()
        sections = [
            Section(path, (Edit(Splices(splices, self._may_surprise(files[path]))),))
            for path, splices in self._found.items()
        ]
        edits = Request(tuple(sections), insist=request.insist)
        return resolve(edits, files, {}, literal_endings=literal)

    def _may_surprise(self, file: FileState) -> bool:
        """Whether a match may be someone else's new text, and not just stand on a line with it."""
        last_seen = file.knowledge.last_seen
        if not last_seen or (last_seen.snapshot is file.snapshot and not last_seen.foreign):
            return False
        if self._request.pattern.regex:
            return True
        earlier = last_seen.foreign[0].old if last_seen.foreign else last_seen.snapshot.rope
        return (next(self._query.counts([bytes(earlier)])) or 0) < len(self._found[file.path])

    def _summary(self, outcome: Outcome) -> str:
        steps = [step for step in outcome.plan.steps if isinstance(step, Rewrite)]
        if not steps:
            return f"No change: `old` has {self._totals()}, and the text is as asked for already."
        samples = _samples(steps, _DRY_RUN_SAMPLES if outcome.preview else _SAMPLES)
        notes = self._scope.notes()
        if self._off_limits:
            notes.append(f"Left with their matches, as protected: {first_few(self._off_limits)}.")
        if not (self._request.pattern.word or self._request.pattern.regex):
            notes += _inside_words(outcome, self._found)
        head = f"{'Would replace' if outcome.preview else 'Replaced'} {self._totals()}:"
        return "\n".join([head, *self._by_file(samples), *(f"({note})" for note in notes)])

    def _totals(self) -> str:
        matches = counted(sum(map(len, self._found.values())), "match", "matches")
        return f"{matches} in {counted(len(self._found), 'file')}"

    def _by_file(self, samples: Mapping[str, list[str]]) -> list[str]:
        lines = []
        for path, splices in islice(self._found.items(), _MOST_LISTED):
            lines += [f"{self._scope.name(path)} ({len(splices):,})", *samples.get(path, ())]
        more = len(self._found) - _MOST_LISTED
        return [*lines, f"... and {counted(more, 'more file')}."] if more > 0 else lines


def with_endings(file: FileState, splices: list[Splice], literal: bool) -> list[Splice]:
    """The splices, with each new line ending like the line that it goes into."""
    rope = file.snapshot.rope
    if literal or not rope.crlfs:
        return splices
    endings = Endings(rope, literal=False)
    return [
        Splice(start, end, endings.like_line(text, rope.line_of(start)) if b"\n" in text else text)
        for start, end, text in splices
    ]


def _samples(steps: Sequence[Rewrite], most: int) -> dict[str, list[str]]:
    """A few changed lines as they are afterwards, from files spread over those that are listed."""
    listed = steps[:_MOST_LISTED]
    chosen = listed[:: max(len(listed) // most, 1)][:most]
    turns = zip_longest(*[[(s.path, line) for line in _new_lines(s, most)] for s in chosen])
    samples: dict[str, list[str]] = {}
    for path, line in islice(filter(None, chain.from_iterable(turns)), most):
        samples.setdefault(path, []).append(line)
    return samples


def _new_lines(step: Rewrite, most: int) -> list[str]:
    rope, growth, lines = step.after.snapshot.rope, 0, dict[int, str]()
    for start, end, text in step.change.splices[:most]:
        row = rope.line_of(start + growth)
        line = rope.lines(row, row + 1).rstrip()
        column = start + growth - rope.line_start(row) - (len(line) - len(line.lstrip()))
        lines.setdefault(row, f"  {row + 1}: {shortened(line.lstrip(), column, _SAMPLE_BYTES)}")
        growth += len(text) - (end - start)
    return list(lines.values())


def _inside_words(outcome: Outcome, found: Mapping[str, list[Splice]]) -> list[str]:
    """A note on matches that are only a part of a word, which a rename rarely means."""
    words = Counter[str]()
    spans = ((path, start, end) for path, splices in found.items() for start, end, _ in splices)
    for path, start, end in islice(spans, _MOST_INSPECTED):
        rope = outcome.files[path].state.snapshot.rope
        edges = start - _WORD_REACH, start, end, end + _WORD_REACH
        left, match, right = (rope.slice(*s).decode(errors="replace") for s in pairwise(edges))
        before, after = _WORD_END.findall(left)[0], _WORD_START.findall(right)[0]
        if (before or after) and _WORD_START.fullmatch(match):
            words[before + match + after] += 1
    names = first_few([word for word, _ in words.most_common()])
    return [f"Some are inside longer words, which `word` would leave: {names}."] if words else []
