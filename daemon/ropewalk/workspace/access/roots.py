"""Turning the paths that a session names into real ones, within its roots."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.paths import join_path, normal_path, own_path, why_unusable
from ropewalk.platform.spelling import as_stored, is_respelling
from ropewalk.workspace.access.policy import HostRule, Policy, Rules
from ropewalk.workspace.disk.paths import is_link, is_within, real_path
from ropewalk_buffers import is_utf8

_MOST_PATH_CHARACTERS = 4096


class Location(NamedTuple):
    """Where a path leads.

    `name` is how answers spell it, and `path` is the real path. `entry` is the directory entry
    that was named: it differs from `path` only if that entry is a symlink.
    """

    name: str
    path: str
    entry: str

    @classmethod
    def of_link(cls, name: str, entry: str) -> Location:
        """A symlink that is not followed. Its `path` is a stand-in, as if it dangled."""
        return cls(name, f"{entry}.unfollowed", entry)


class Access:
    """What one call may reach: the files under its roots that the policy does not protect.

    The roots are real paths. A person, unlike an agent, may change hosts' settings.
    """

    def __init__(
        self,
        roots: Sequence[str],
        policy: Policy,
        *,
        for_person: bool = False,
        host_rule: HostRule | None = None,
    ) -> None:
        self.roots = roots
        self.for_person = for_person
        self._policy = policy
        self.rules = Rules(policy, roots, for_person=for_person, host_rule=host_rule)
        # The real paths that the call has named, or whose text may shape its answer.
        self.consulted: set[str] = set()

    def locate(self, spelled: str, *, writing: bool) -> Location:
        """Resolves a path, or refuses if the session may not go there."""
        self._check_spelling(spelled)
        joined = join_path(self.roots[0], spelled)
        try:
            entry = path = self._policy.spelling_of_new(real_path(joined))
            if path != joined and is_link(joined):
                folder, last = os.path.split(joined)
                entry = as_stored(join_path(real_path(folder), last))
        except OSError as error:
            # The error must not tell what exists outside the roots.
            self.check_in_roots(spelled, _last_resolved(joined))
            error.filename = joined
            raise
        for place in {path, entry}:
            self.check_in_roots(spelled, place)
            if writing and not place.isascii() and not is_utf8(os.fsencode(place)):
                raise Refusal("protected_path", f"{spelled} is under a name that is not UTF-8.")
        spellings = {entry, normal_path(joined)}
        self.rules.check(path, spelled, spellings=spellings, writing=writing)
        if writing and own_path(spelled).endswith(("/", "/.")):
            raise Refusal("not_a_file", f"{spelled} names a folder, not a file.")
        self.consulted.add(path)
        return Location(self.name(entry), path, entry)

    def locate_link(self, entry: str) -> Location:
        """A symlink that is to be changed itself, wherever it leads. Its folder's path is real."""
        self.check_in_roots(entry, entry)
        self.rules.check_name(entry, writing=True)
        return Location.of_link(self.name(entry), entry)

    def locate_destination(self, spelled: str, source: Location) -> Location:
        """Where an entry is to be moved. Another spelling of its own name is a new name for it."""
        place = self.locate(spelled, writing=True)
        folder, last = os.path.dirname(place.entry), os.path.basename(normal_path(spelled))
        is_own = place.entry == source.entry
        return self.respelled(place, join_path(folder, last)) if is_own else place

    def respelled(self, place: Location, entry: str) -> Location:
        """The location as `entry` spells it, if that is another spelling of it."""
        if not is_respelling(place.entry, entry):
            return place
        return Location(self.name(entry), entry if place.path == place.entry else place.path, entry)

    def name(self, path: str) -> str:
        """A path as answers spell it: relative to the first root if it is under it."""
        return path.removeprefix(self.roots[0] + "/")

    def root_of(self, path: str) -> str:
        """The first root that holds a real path."""
        return next((root for root in self.roots if is_within(path, root)), self.roots[0])

    def can_read(self, path: str) -> bool:
        """Whether `locate` would accept a path for reading."""
        try:
            self.locate(path, writing=False)
        except Refusal, OSError:
            return False
        return True

    def check_in_roots(self, spelled: str, path: str) -> None:
        """Refuses a real path unless it is under a root that still exists."""
        holding = [root for root in self.roots if is_within(path, root)]
        if not holding:
            roots = ", ".join(self.roots)
            raise Refusal(
                "outside_roots", f"{spelled} leads outside this session's roots: {roots}."
            )
        if not any(map(os.path.exists, holding)):
            raise Refusal(
                "outside_roots",
                f"This session's root, {holding[0]}, has been moved or removed. Start the session "
                "again in the project's folder.",
            )

    def _check_spelling(self, spelled: str) -> None:
        if not self.roots:
            raise Refusal(
                "outside_roots",
                "This session has no root, because it was started in / or the home folder. "
                "Start it in the project's folder, or pass --root.",
            )
        if not spelled or "\0" in spelled or len(spelled) > _MOST_PATH_CHARACTERS:
            raise Refusal("bad_arguments", "The path is empty, too long or holds a NUL character.")
        if cause := why_unusable(spelled):
            raise Refusal("bad_arguments", f"{spelled} {cause}.")
        if own_path(spelled).startswith("~/"):
            raise Refusal("bad_arguments", f"{spelled}: ~ is not expanded. Give the full path.")


def _last_resolved(path: str) -> str:
    """The real path of the longest leading part of a path that can be resolved."""
    while True:
        folder = os.path.dirname(path)
        try:
            return real_path(folder)
        except OSError:
            if folder == path:  # a drive or a share that is not there
                return path
            path = folder
