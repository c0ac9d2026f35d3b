"""Keeping running commands' operations in step with the disk.

A command's changes to a path are journalled whenever anyone takes that path's lock, so a timeline
has them before whatever the lock's holder finds or does.
"""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from itertools import zip_longest

from ropewalk.workspace.access import Access, Policy
from ropewalk.workspace.commands import attribution
from ropewalk.workspace.commands.attribution import Attribution, Sighting
from ropewalk.workspace.commands.baseline import Baseline, Save
from ropewalk.workspace.commands.command import Command
from ropewalk.workspace.commands.copies import Copy
from ropewalk.workspace.commands.journalling import (
    CommandJournal,
    FileChange,
    contents_of,
)
from ropewalk.workspace.commands.registry import Registry
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.renames import follow_renames
from ropewalk.workspace.tracking.tracker import Tracker
from ropewalk.workspace.tracking.upkeep import Upkeep

# A command, a path, and the copies before and after the command changed it.
_Owned = tuple[Command, str, Copy | None, Copy | None]


class Settler:
    """Listens to the path locks and to editors' saves, and journals what commands did between."""

    def __init__(
        self,
        registry: Registry,
        journal: CommandJournal,
        tracker: Tracker,
        buffers: OpenBuffers,
        policy: Policy,
        upkeep: Upkeep,
    ) -> None:
        self._registry = registry
        self._journal = journal
        self._store = journal.store
        self._tracker = tracker
        self._buffers = buffers
        self._policy = policy
        self._upkeep = upkeep
        # By path, what an editor has loaded since the path was last accounted for.
        self._loaded: dict[str, Copy] = {}
        # By path, the command that is ending, whose changes there are to be judged as a whole.
        self._reopening: dict[str, Command] = {}
        self._this_thread = threading.local()
        tracker.locks.around = self._around
        buffers.on_loaded, buffers.on_saved = self._on_loaded, self._on_saved

    def start_afresh(self, baseline: Baseline) -> None:
        """Takes a baseline in which no command runs as it is now, whoever changed it."""
        baseline.drop_saves()
        self._loaded = {p: c for p, c in self._loaded.copy().items() if not baseline.covers(p)}
        # The watcher may not have followed a rename yet, and the command would begin a timeline.
        follow_renames(
            self._tracker, filter(None, map(self._tracker.store.at, baseline.catch_up()))
        )

    def settle_all(self, baseline: Baseline, ending: Command | None = None) -> None:
        """Journals all that the commands in a baseline have changed so far."""
        if not self._registry.commands_in(baseline):
            return
        # What was journalled in passing may have been half of a rename, or of a checkout.
        again = self._store.paths(ending.operation) if ending and ending.operation else []
        reopening = {path: ending for path in again if ending and baseline.covers(path)}
        self._reopening = self._reopening | reopening
        try:
            for batch in baseline.batches(again):
                self._this_thread.is_settling = True  # so that a failure is not passed over
                with self._tracker.locks.holding(batch):
                    pass
        finally:
            self._this_thread.is_settling = False
            self._reopening = {p: c for p, c in self._reopening.items() if p not in reopening}

    @contextmanager
    def _around(self, paths: Collection[str]) -> Iterator[None]:
        """Runs while paths are locked: accounts for them before, and for the edit after."""
        if self._registry.running:
            with (
                nullcontext()
                if getattr(self._this_thread, "is_settling", 0)
                else self._registry.surviving()
            ):
                self._settle(list(paths))
        held_since = time.time()
        try:
            yield
        finally:
            if self._registry.running or self._registry.beginning:
                with self._registry.surviving():
                    for path in paths:
                        self._note_edit(path, held_since)

    def _settle(self, paths: list[str]) -> None:
        """Journals what running commands have done to some locked paths."""
        seen: dict[str, list[Sighting]] = {}
        for baseline in self._registry.in_use(self._registry.running):
            if self._registry.commands_in(baseline):
                for each in attribution.sightings(baseline, paths, self._buffers, self._loaded):
                    seen.setdefault(each.path, []).append(each)
        owned = [self._owned_changes(path, seen.get(path, [])) for path in paths]
        changed = [path for path, changes in zip(paths, owned, strict=True) if changes]
        attribution.wait_for_checkouts(changed)
        for changes in zip_longest(*owned):
            self._record([each for each in changes if each])
        with self._registry.copies.transaction():
            for baseline, path, _, now, saves in (s for each in seen.values() for s in each):
                baseline.put({path: now})
                baseline.drop_saves(saves)
                self._loaded.pop(path, None)
        if seen and self._buffers.editors:
            self._buffers.announce(list(seen))

    def _owned_changes(self, path: str, seen: list[Sighting]) -> list[_Owned]:
        changed = [each for each in seen if each.changes]
        if not changed and (ending := self._reopening.get(path)):
            copies = [
                each.get(path) for each in self._registry.in_use([ending]) if each.covers(path)
            ]
            copy = next((each for each in copies if each and not each.is_folder), None)
            return [] if copy and copy.left_out else [(ending, path, copy, copy)]
        names = {each.baseline.name for each in changed}
        ran = [
            command for command in self._registry.running if not names.isdisjoint(command.joined)
        ]
        if not (ran and (likely := attribution.suspects(ran, path))):
            return []
        owner = likely[0] if len(likely) == 1 else self._registry.jointly(tuple(likely))
        for baseline, *_ in changed:
            owner.new_folders.update(baseline.new_folders(path))
        return [(owner, path, old, new) for old, new in changed[0].changes]

    def _record(self, owned: list[_Owned]) -> None:
        for command in dict.fromkeys(each[0] for each in owned):
            access = Access(command.roots, self._policy)
            with Repositories() as repositories:
                judge = Attribution(self._journal, repositories, access.rules.check)
                found = [judge.change(*each) for each in owned if each[0] is command]
            changes: list[FileChange] = [change for change in found if change]
            with command.lock:
                self._journal.append(command, access, changes)
                self._registry.save(command)
            for change in changes:
                self._upkeep.watch(change.path, access.root_of(change.path))

    def _note_edit(self, path: str, since: float) -> None:
        """Accounts for what an edit has just written, while its lock is still held."""
        for baseline in self._registry.in_use(self._registry.running + self._registry.beginning):
            if not baseline.covers(path) or not baseline.may_differ(path, baseline.get(path)):
                continue
            if not self._store.was_edited(path, since):
                return
            copy = baseline.look_now(path)
            if not any(buffer.mirror.dirty for buffer in self._buffers.of(path)):
                # A command may have written again already. The timeline has the edit's own result.
                file = self._tracker.store.at(path)
                written = file and contents_of(self._tracker.timeline(file).version())
                copy = baseline.as_written(path, copy, *written) if written else None
            self._loaded.pop(path, None)
            baseline.add_save(path, Save(None, copy))

    def _on_loaded(self, path: str) -> None:
        with self._registry.surviving():
            for baseline in self._registry.in_use(self._registry.running):
                if baseline.covers(path) and (copy := baseline.look_now(path)):
                    self._loaded[path] = copy

    def _on_saved(self, path: str) -> None:
        loaded = self._loaded.pop(path, None)
        with self._registry.surviving():
            for baseline in self._registry.in_use(
                self._registry.running + self._registry.beginning
            ):
                if baseline.covers(path):
                    baseline.add_save(path, Save(loaded, baseline.look_now(path)))
