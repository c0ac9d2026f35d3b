"""Cutting off the start of a timeline."""

from collections.abc import Iterable, Iterator

from ropewalk.history.observing.observation import explain_text, observe
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Attributes, Provenance, Transition

Numbered = tuple[int, Provenance, Transition]


def compacted(transitions: Iterable[Numbered], cut: int) -> Iterator[Numbered]:
    """The timeline that starts with a copy of version `cut`, and has the same later versions."""
    whole, short = Timeline(), Timeline()
    # Versions whose transitions had to be made anew, so that their edits have other ids now.
    remade: set[int] = set()
    for number, source, transition in transitions:
        whole.append(number, source, transition)
        if number < cut:
            continue
        if number == cut:
            start = Attributes(transition.attributes.path)
            source = Provenance(source.agent, source.time, reflog=source.reflog)
            transition = transition_between(start, whole.version())
        elif transition.flips and (
            remade or any(made_in <= cut for made_in, _ in transition.flips)
        ):
            found = whole.version()
            transition = observe(short, found, explain_text(short, short.version().snapshot, found))
            remade.add(number)
        short.append(number, source, transition)
        yield number, source, transition
