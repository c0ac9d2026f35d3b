"""The `rename` tool: a symbol and its uses, as a language server finds them."""

import re
from collections import Counter
from contextlib import suppress
from functools import partial

from ropewalk.analysis import queries
from ropewalk.edits.plan import Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Rename
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.refactors.server_edits import (
    MOST_ATTEMPTS,
    OutdatedEditError,
    kept_changing,
    places_of,
    plan_of,
)
from ropewalk.tools.refactors.transaction import transact
from ropewalk.tools.semantic.leftovers import Leftovers
from ropewalk.tools.semantic.naming import Answered, ask_about
from ropewalk.tools.wording import counted, first_few
from ropewalk.workspace.commit.pipeline import Intent, Outcome
from ropewalk_buffers import Change, word_offsets
from ropewalk_symbols import Source

_INSTEAD = "Use `replace` with `word`, which changes the name as text."
_NAME = re.compile(r"#?(?!\d)[\w$]+[?!']?")
_WORD = re.compile(rb"[\w\x80-\xff]+")
_MOST_NAME_CHARACTERS = 500
_MOST_LISTED = 20
# What a server adds to keep an import or a key under its old name.
_KEYWORDS = {b"as"}


def rename(context: Context, request: Rename) -> Answer:
    """Renames all the uses or none, and lists where the old name is left."""
    if len(request.new_name) > _MOST_NAME_CHARACTERS or not _NAME.fullmatch(request.new_name):
        raise Refusal("bad_arguments", "`new_name` must be one plain name, with no dots or spaces.")
    query = partial(queries.rename, new_name=request.new_name)
    for _ in range(MOST_ATTEMPTS):
        with suppress(OutdatedEditError):
            answered = ask_about(context, request.target, query, _INSTEAD)
            return _Renaming(context, request, answered).run()
    raise kept_changing()


class _Renaming:
    """One attempt."""

    def __init__(self, context: Context, request: Rename, answered: Answered) -> None:
        self._context = context
        self._request = request
        self._server, spot, self._findings = answered
        self._old, self._new = spot.name, request.new_name.encode()
        self._steps: list[Rewrite] = []

    def run(self) -> Answer:
        context, request, findings = self._context, self._request, self._findings
        if self._old == self._new:
            return Answer(True, f"No change: it is named {request.new_name} already.")
        places = places_of(context, self._server.name, findings)
        self._refuse_other_changes()
        plan = partial(plan_of, findings, guarded=True, insist=request.insist)
        intent = Intent(places, plan, preview=request.dry_run)
        # A server may accept a keyword for a name.
        checking = context._replace(validate_syntax=True)
        answer = transact(checking, intent, self._summary, request.insist)
        if answer.ok and not context.preview:
            answer.text = "\n".join([answer.text, *self._collisions(), *self._leftovers()])
        elif answer.ok and context.hidden is not None:
            self._leftovers()  # so that the host is asked about their files
        return answer

    def _refuse_other_changes(self) -> None:
        """Edits that were meant for another text would cut into other words."""
        names = _WORD.findall((self._old + b" " + self._new).lower())
        for path, (text, splices) in self._findings.files.items():
            rope, change = text.rope, Change(splices)
            result, words = change.apply(rope), Counter[bytes]()
            spans = change.regions()
            old_rows = {
                r for a, b, _, _ in spans for r in range(rope.line_of(a), rope.line_of(b) + 1)
            }
            new_rows = {
                r for _, _, c, d in spans for r in range(result.line_of(c), result.line_of(d) + 1)
            }
            words.update(w for row in new_rows for w in _WORD.findall(result.lines(row, row + 1)))
            words.subtract(w for row in old_rows for w in _WORD.findall(rope.lines(row, row + 1)))
            for word, growth in words.items():
                if growth and word not in _KEYWORDS and not _is_form_of(word, names):
                    raise Refusal(
                        "server_failed",
                        f"{self._server.name} answered with an edit that changes more than the "
                        f"name in {self._context.caller.access.name(path)}. {_INSTEAD}",
                    )

    def _summary(self, outcome: Outcome) -> str:
        self._steps = [step for step in outcome.plan.steps if isinstance(step, Rewrite)]
        counts = {step.path: len(step.change.splices) for step in self._steps}
        files = [f"{outcome.files[path].state.name} ({n:,})" for path, n in counts.items()]
        return (
            f"{'Would rename' if outcome.preview else 'Renamed'} {self._old.decode()} to "
            f"{self._request.new_name} in {counted(sum(counts.values()), 'place')} in "
            f"{counted(len(files), 'file')}: {first_few(files, _MOST_LISTED)}."
        )

    def _collisions(self) -> list[str]:
        """Not every server checks whether the new name hides another, or is hidden by one."""
        taken = []
        for step in self._steps:
            before = step.before.snapshot
            offsets = word_offsets(bytes(before.rope), self._new)
            if "code" in Source(step.path, before).lexical_kinds(offsets):
                taken.append(self._context.caller.access.name(step.path))
        note = f"{self._request.new_name} was a name in {first_few(taken)} already."
        return [f"{note} Check that the two do not clash."] if taken else []

    def _leftovers(self) -> list[str]:
        server, old = self._server, self._old.decode()
        covered = {step.path: (step.after.snapshot, ()) for step in self._steps}
        left = Leftovers(self._context, [self._old], list(server.row.languages), covered)
        if left.is_empty:
            where = "in no file that was searched" if left.gaps else "nowhere"
            return [f"The name {old} is left {where}.", *left.gaps]
        is_doubtful = left.by_kind["code"] and not self._findings.is_settled
        head = f"{server.name} was still indexing. " * bool(is_doubtful)
        head += "The rename may be incomplete. " * left.may_be_in_code
        return [f"{head}The name {old} is left:", *left.lines(server.name)]


def _is_form_of(word: bytes, names: list[bytes]) -> bool:
    """Whether a word is one of the names, or an accessor such as `getName` that follows it."""
    return re.sub(rb"^(?:get|set|is)?_*", b"", word.lower()) in names or word.lower() in names
