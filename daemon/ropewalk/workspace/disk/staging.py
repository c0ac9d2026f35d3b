"""Where temporary files go: out of git's sight, and within reach of a rename."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ropewalk.platform.files import can_rename
from ropewalk.platform.paths import join_path
from ropewalk.workspace.disk.repositories import checkouts
from ropewalk.workspace.settings import SettingsFile

PREFIX = ".ropewalk-"
# A glob for our temporary files, which a project's own `.ropewalk-notes` does not match.
TEMPORARY_NAMES = f"{PREFIX}{'[0-9a-f]' * 16}-*"


class StagingArea:
    """Chooses the folder for a file's temporary copy.

    A copy beside the file would be seen by `git add -A`, which commits it, or fails when it
    vanishes. A rename cannot cross mounts, so there are several folders to choose from.
    """

    def __init__(self, home: str, settings: SettingsFile, sync_journal: Callable[[], None]) -> None:
        self.own_folder = join_path(home, "staging")
        self.sync_journal = sync_journal
        self._settings = settings
        os.makedirs(self.own_folder, 0o700, exist_ok=True)
        with suppress(OSError):  # a full disk must not stop the daemon from starting
            # The daemon's folder may itself be in a repository, such as one for dotfiles.
            Path(self.own_folder, ".gitignore").write_text("*\n")

    def wants_in_place(self, path: str) -> bool:
        """Whether the person asked that this file keep its inode."""
        return path in self._settings.read().in_place

    def folder_for(self, path: str) -> str | None:
        """A folder from which a file can be renamed onto `path`; None if git sees every one."""
        folder = os.path.dirname(path)
        if can_rename(self.own_folder, folder):
            return self.own_folder
        if not (repositories := list(_git_folders(path))):
            return folder
        return next((each for each in repositories if can_rename(each, folder)), None)

    def possible_folders(self, path: str) -> list[str]:
        """Every folder that may hold a temporary file for `path`, for recovery to look in."""
        return [self.own_folder, *_git_folders(path), os.path.dirname(path)]

    def sweep(self) -> None:
        """Removes what a power cut left behind. No operation may be pending."""
        for leftover in Path(self.own_folder).glob(f"{PREFIX}*"):
            with suppress(OSError):
                leftover.unlink()


def _git_folders(path: str) -> Iterator[str]:
    return (checkout.git_folder for checkout in checkouts(path))
