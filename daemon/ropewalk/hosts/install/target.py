"""What an installation into one host consists of."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from ropewalk import wire

# What a setting must remember in order to be taken out again, such as the value that it replaced.
Memo = dict[str, str]


class InstallError(Exception):
    """A step cannot be taken. The message names the cause and the way out."""


class Ropewalk(NamedTuple):
    """How a host reaches this installation. `home` is empty for the default one."""

    program: str
    python: str
    home: str

    @classmethod
    def running_as(cls, program: str) -> Ropewalk:
        """The installation that this process belongs to."""
        return cls(program, sys.executable, wire.chosen_home())


class Setting(Protocol):
    """Our part of a file that belongs to the person. Methods raise ValueError for a broken file."""

    @property
    def file(self) -> str:
        """The file's name in the host's folder."""

    def is_in(self, text: str) -> bool:
        """Whether the text has our part, up to date."""

    def add(self, text: str) -> tuple[str, Memo]:
        """The text with our part, and all else as it was."""

    def remove(self, text: str, memo: Memo) -> str:
        """Undoes `add`, keeping what others have changed since."""


class Package(Protocol):
    """Something that only the host's own command can install."""

    def digest(self) -> str:
        """Identifies the version that we carry."""

    def is_installed(self) -> bool:
        """Asks the host."""

    def command(self, *, installing: bool) -> list[str]:
        """The command that installs or removes it; InstallError if there is nothing to install."""


@dataclass(frozen=True)
class Target:
    """A host's configuration folder, and what we put there."""

    folder: Path
    # Files that are wholly ours, by their path in the folder.
    files: Mapping[str, str] = field(default_factory=dict)
    settings: Sequence[Setting] = ()
    package: Package | None = None
    # Finds what, in the host's own settings, switches us off, and says how to mend each.
    obstacles: Callable[[], list[str]] = list
