"""What an undo says of the files that it changed, or left alone."""

from collections.abc import Mapping, Sequence

from ropewalk.history.journal import JournalStep
from ropewalk.review.choices import Remark
from ropewalk.review.conflicts import Conflict
from ropewalk.review.diffs import brief
from ropewalk.workspace.access import Access
from ropewalk.workspace.commands.baseline import SECRET

_MOST_NAMED_FILES = 10
_REMARKS = {
    Remark.GONE: "Already gone from {}: discarded, stashed or removed by someone else.",
    Remark.FROM_GIT: "Already gone from {}: the text there now came from git, and was left alone.",
    Remark.WAS_COMMITTED: "It was committed in {}, so git now shows the undo as a change.",
    Remark.SPARED: "What was committed in {} was left alone.",
}


def remarks_on(names: Mapping[Remark, Sequence[str]]) -> list[str]:
    """A sentence for each remark, with the files that it applies to."""
    return [text.format(named(names[key])) for key, text in _REMARKS.items() if key in names]


def left_for_conflicts(access: Access, conflicts: Sequence[Conflict]) -> list[str]:
    """The sentence on the files that were left out, if any were."""
    names = named([access.name(conflict.path) for conflict in conflicts])
    return [f"Left as they are, because of conflicts: {names}."] if conflicts else []


def named(names: Sequence[str]) -> str:
    """Files by name, or the first few and how many more there are."""
    names = list(dict.fromkeys(names))
    more = len(names) - _MOST_NAMED_FILES
    return ", ".join(names[:_MOST_NAMED_FILES]) + (f" and {more:,} more files" if more > 0 else "")


def named_unless_protected(access: Access, steps: Sequence[JournalStep]) -> str:
    """The files of some steps. An agent is told only how many of them are protected."""
    paths = dict.fromkeys(step.path for step in steps)
    secret = {s.path for s in steps if s.record.reason == SECRET and not access.for_person}
    names = named([brief(access.name(path)) for path in paths if path not in secret])
    count = f"{len(secret):,} protected file{'s' * (len(secret) != 1)}" if secret else ""
    return " and ".join(filter(None, [names, count]))
