"""Agents' edits follow their functions through any new order that is met in one look."""

import random

import pytest

from ropewalk.history.observing.catching_up import transitions_to
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.marks import find_marks, version_without
from ropewalk.history.timeline.overlaps import obstacles
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Attributes, Provenance, Version
from ropewalk_buffers import Delta, Snapshot
from tests.stress.real_functions import real_sources, simple_rows

FILE, PERSON = Attributes("a.py", exists=True), Provenance("person", 0.0)


def version(functions):
    return Version(FILE, Snapshot("".join(functions.values()).encode()))


def edited(function, draw, serial):
    """The function with one of its statements replaced, deleted, or followed by a new one."""
    lines = function.splitlines(keepends=True)
    row = draw.choice(sorted(simple_rows(function)))
    new = lines[row][: -len(lines[row].lstrip())] + f"v{serial} = 1\n"
    is_inner = {row - 1, row + 1} <= simple_rows(function)
    lines[row] = draw.choice([new, lines[row] + new, *[""] * is_inner])
    return "".join(lines)


def follows(source, draw):
    """Whether each edit can be undone alone, and exactly, after the functions were shuffled."""
    first = [f"def {each.strip()}\n\n\n" for each in f"\n{source}".split("\ndef ")[1:]]
    now, timeline = dict(enumerate(first)), Timeline()
    timeline.append(1, PERSON, transition_between(Attributes("a.py"), version(now)))
    able = [index for index, function in now.items() if simple_rows(function)]
    chosen = draw.sample(able, min(len(able), draw.randint(1, 4)))
    for operation, index in enumerate(chosen, 1):
        before, now[index] = version(now).snapshot, edited(now[index], draw, operation)
        made = transition_between(FILE, version(now), Delta(before, version(now).snapshot))
        timeline.append(timeline.number + 1, Provenance("agent", 0.0, operation), made)
        if operation == len(chosen) or draw.random() < 0.3:
            before, now = version(now).snapshot, dict(draw.sample([*now.items()], len(now)))
            for transition in transitions_to(timeline, before, version(now)):
                timeline.append(timeline.number + 1, PERSON, transition)
    for operation, index in enumerate(chosen, 1):
        edits = timeline.edits_of(operation)
        marks = find_marks(timeline, edits)
        undone = version_without(timeline, version(now).snapshot, edits, marks).snapshot
        wanted = version(now | {index: first[index]}).snapshot
        if obstacles(timeline, edits) or undone.rope != wanted.rope:
            return False
    return True


@pytest.fixture(scope="module")
def sources():
    return list(real_sources(random.Random(0), 30))


def test_edits_follow_any_order_of_their_functions(sources, scale):
    draws = map(random.Random, range(scale(300, 5000)))
    assert [n for n, draw in enumerate(draws) if not follows(draw.choice(sources), draw)] == []
