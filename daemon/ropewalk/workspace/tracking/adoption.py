"""Giving timelines to the steps of a format 1 journal, which kept only the changed lines.

A step is adopted only if its whole text is certain: its fingerprint must match the file on disk,
the file in git's HEAD, or a text that follows exactly from one of those by the other steps.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Addition, Journal, JournalStep
from ropewalk.history.observing.observation import explain_text, observe
from ropewalk.history.record import StepRecord
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import (
    EMPTY,
    Attributes,
    LineEdit,
    Provenance,
    Transition,
    Version,
)
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.tracker import OUTSIDER, Tracker, version_at
from ropewalk_buffers import Change, Snapshot, Splice, count_lines, decode

_Texts = dict[str, Snapshot]


def adopt_old_steps(journal: Journal, tracker: Tracker) -> None:
    """Tries each step once. One that is not adopted stays in the log, with its diff."""
    with Repositories() as repositories:
        for steps in _by_file(reversed(journal.find.steps_to_adopt())):
            paths = list(
                dict.fromkeys(p for step in reversed(steps) for p in step.record.paths[::-1])
            )
            repository, additions = repositories.of(paths[0]), []
            if not any(map(tracker.is_secret, paths)):
                now = _on_disk(tracker, paths[0], steps)
                anchors = [now.snapshot]
                if repository and (blob := repository.blob("HEAD", paths)):
                    with suppress(UnicodeError):
                        text = decode(repository.read(blob), now.attributes.encoding)[0]
                        anchors.append(Snapshot(text))
                additions = list(_Rebuilder(steps, anchors, now).additions())
            root = repository.top if repository else os.path.dirname(paths[0])
            journal.write.adopt(root, additions, steps)


def _by_file(steps: Iterable[JournalStep]) -> list[list[JournalStep]]:
    """The steps of each file in order, followed through its moves."""
    files: list[list[JournalStep]] = []
    at: dict[str, list[JournalStep]] = {}
    for step in steps:
        if not (chain := at.pop(step.path, [])):
            files.append(chain)
        chain.append(step)
        at[step.destination or step.path] = chain
    return files


def _on_disk(tracker: Tracker, path: str, steps: list[JournalStep]) -> Version:
    encodings = [step.record.encoding for step in steps if step.kind not in ("move", "mode")]
    like = Attributes(path, encoding=encodings[-1]) if encodings else Attributes(path)
    with suppress(Refusal, OSError):
        return version_at(path, tracker.read(path, like))
    return Version(like, EMPTY)


def _certain_texts(records: list[StepRecord], anchors: list[Snapshot]) -> _Texts:
    """By fingerprint, every text that follows from the anchors and the records."""
    texts = {text.fingerprint: text for text in anchors}
    for record in records:
        if record.kind in ("create", "delete") and record.hunks and record.link is None:
            text = Snapshot(record.hunks[0].old + record.hunks[0].new)
            texts[text.fingerprint] = text
    rewrites, count = [record for record in records if record.kind == "rewrite"], 0
    while count < (count := len(texts)):
        for record in [*reversed(rewrites), *rewrites]:
            if (record.before in texts) != (record.after in texts):
                forward = record.before in texts
                text = texts[record.before if forward else record.after].apply(
                    _change(record, forward=forward)
                )
                texts[text.fingerprint] = text
    return texts


def _change(record: StepRecord, *, forward: bool) -> Change:
    splices, growth = [], 0
    for hunk in record.hunks:
        start = hunk.offset - growth * forward
        gone, put = (hunk.old, hunk.new) if forward else (hunk.new, hunk.old)
        splices.append(Splice(start, start + len(gone), put))
        growth += len(hunk.new) - len(hunk.old)
    return Change(splices)


def _line_edits(record: StepRecord) -> Iterator[LineEdit]:
    """One edit a hunk, so that what was kept or undone of the step keeps its meaning."""
    growth = 0
    for hunk in record.hunks:
        yield LineEdit(hunk.row - growth, count_lines(hunk.old), [(0, len(hunk.old), hunk.new)])
        growth += count_lines(hunk.new) - count_lines(hunk.old)


class _Rebuilder:
    """Plays one file's steps into a new timeline, with what others did between them."""

    def __init__(self, steps: list[JournalStep], anchors: list[Snapshot], now: Version) -> None:
        self._steps = steps
        self._now = now
        self._texts = _certain_texts([step.record for step in steps], anchors)
        self._timeline = Timeline()
        self._latest: Version | None = None

    def additions(self) -> Iterator[Addition]:
        for index, step in enumerate(self._steps):
            if not (versions := self._versions(step.record, self._steps[index + 1 :])):
                continue
            (before, after), timeline = versions, self._timeline
            outsider = Provenance(OUTSIDER, step.time)
            if not self._latest:
                yield self._add(outsider, transition_between(Attributes(step.path), before), before)
            elif self._latest.attributes != before.attributes or (
                self._latest.snapshot.fingerprint != before.snapshot.fingerprint
            ):
                yield self._add(outsider, self._observed(self._latest, before), before)
            if step.is_undo:
                transition = self._observed(before, after)
            else:
                transition = transition_between(timeline.attributes, after)
                if step.kind == "rewrite":
                    transition = replace(transition, edits=list(_line_edits(step.record)))
            source = Provenance(
                step.agent, step.time, step.operation, step.position, step.session, step.is_undo
            )
            yield self._add(source, transition, after)

    def _observed(self, latest: Version, found: Version) -> Transition:
        return observe(self._timeline, found, explain_text(self._timeline, latest.snapshot, found))

    def _add(self, source: Provenance, transition: Transition, result: Version) -> Addition:
        self._timeline.append(self._timeline.number + 1, source, transition)
        self._latest = result
        return Addition.of(0, self._timeline.number, source, transition)

    def _versions(
        self, record: StepRecord, later: list[JournalStep]
    ) -> tuple[Version, Version] | None:
        """The file before and after a step; None if its text is not certain."""
        known = self._latest if self._latest and self._latest.attributes.exists else None
        if record.kind in ("move", "mode"):  # these recorded no text, and changed none
            if not (known := known or self._next_version(later)):
                return None
            old = replace(known.attributes, path=record.path)
            if record.kind == "mode":
                old, new = (replace(old, mode=mode) for mode in record.modes)
            else:
                new = replace(old, path=record.destination)
            return Version(old, known.snapshot), Version(new, known.snapshot)
        mode = max(record.modes) or (known or self._now).attributes.mode or 0o644
        versions = []
        for fingerprint, bom in zip((record.before, record.after), record.boms, strict=True):
            if not fingerprint or record.link is not None:
                versions.append(
                    Version.of(record.path, None, 0, record.link if fingerprint else None)
                )
            elif fingerprint in self._texts:
                attributes = Attributes(record.path, True, mode, None, record.encoding, bom)
                versions.append(Version(attributes, self._texts[fingerprint]))
        return (versions[0], versions[1]) if len(versions) == 2 else None

    def _next_version(self, later: list[JournalStep]) -> Version | None:
        for step in later:
            if step.kind in ("rewrite", "delete"):
                return (self._versions(step.record, []) or [None])[0]
        return self._now if self._now.attributes.exists else None
