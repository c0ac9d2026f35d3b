"""Which files the ignore files exclude. In a repository, git decides."""

import os
import time
from collections.abc import Collection, Iterable
from unicodedata import normalize

from ropewalk.platform.files import file_status
from ropewalk.platform.paths import expand_user, join_path
from ropewalk.platform.stamps import is_settled, stamp
from ropewalk.workspace.disk.paths import ancestors, is_within
from ropewalk.workspace.disk.repositories import repository_of, run_git
from ropewalk.workspace.index.listing import walk_without_git

# A change to an entry with one of these names changes the rules of its folder, and of all in it.
RULE_NAMES = (".gitignore", ".ignore", ".git")


class IgnoreRules:
    """The rules for all under `top`, but for other repositories there.

    Methods raise TimeoutError at a monotonic `deadline`.
    """

    def __init__(self, top: str, deadline: float) -> None:
        self.top = top
        self.repository = repository_of(top)
        self._git_files = self._find_git_files(deadline)
        self._git_stamps = _stamps(self._git_files)
        self._tracked, self._global_file = self._ask_git(deadline)
        self._outer_stamps = _stamps(self._outer_files(), exact=True)
        self._is_alone = False
        # A folder that is ignored as a whole was asked for by name, so only its own rules apply.
        if self.repository and self.repository != top:
            self._is_alone = bool(self.ignored([top], deadline))

    def has_changed(self, deadline: float) -> bool:
        """Whether rules that are kept outside the tree, or git's index, now decide otherwise."""
        if (stamps := _stamps(self._git_files)) != self._git_stamps:
            if self._ask_git(deadline) != (self._tracked, self._global_file):
                return True
            self._git_stamps = stamps
        return None in self._outer_stamps or self._outer_stamps != _stamps(self._outer_files())

    def ignored(self, paths: Collection[str], deadline: float) -> set[str]:
        """Those of some files and folders that are ignored. Their folders must not be."""
        if self._is_alone or not self.repository:
            return _not_reached(self.top, paths, deadline, parents=not self._is_alone)
        if self._tracked is None:
            return _not_reached(self.repository, paths, deadline)
        start = len(self.repository.rstrip("/"))
        names = os.fsencode("".join(f".{path[start:]}\0" for path in paths))
        # With its index, git would search all of that once for each path.
        asked = "--no-literal-pathspecs", "check-ignore", "--no-index", "--stdin", "-z"
        output = run_git(self.repository, deadline - time.monotonic(), *asked, given=names)
        if output is None:  # a folder has gone meanwhile, or become a symlink
            return _not_reached(self.repository, paths, deadline) - self._tracked
        top = self.repository[:start]
        found = {top + name[1:] for name in os.fsdecode(output).split("\0")[:-1]}
        # Git on macOS composes names.
        found = {path for path in found if self._tracked.isdisjoint((path, normalize("NFC", path)))}
        folders = _with_folders({path.rpartition("/")[0] for path in paths}, top)
        if any(os.path.exists(f"{folder}/.ignore") for folder in (top, *folders)):
            found |= _not_reached(self.repository, paths, deadline, git_rules=False)
        return found

    def _find_git_files(self, deadline: float) -> list[str]:
        """The repository's exclude file, then its index and the settings that apply to it."""
        if not self.repository:
            return []
        asked = [
            part for name in ("info/exclude", "index", "config") for part in ("--git-path", name)
        ]
        output = run_git(self.repository, deadline - time.monotonic(), "rev-parse", *asked)
        names = os.fsdecode(output or b".git/info/exclude\n.git/index\n.git/config").splitlines()
        own = [join_path(self.repository, name) for name in names]
        return [*own, expand_user("~/.gitconfig"), _user_setting("config")]

    def _ask_git(self, deadline: float) -> tuple[set[str] | None, str]:
        """The tracked paths that match a rule, or None without git; and the user's ignore file."""
        if not (top := self.repository):
            return None, _user_setting("ignore")
        seconds = deadline - time.monotonic()
        named = run_git(top, seconds, "config", "--path", "core.excludesFile")
        global_file = join_path(top, os.fsdecode(named)[:-1]) if named else _user_setting("ignore")
        if (listed := run_git(top, seconds, "ls-files", "-zci", "--exclude-standard")) is None:
            return None, global_file
        paths = [join_path(top, name) for name in os.fsdecode(listed).split("\0")[:-1]]
        return _with_folders(paths, top), global_file

    def _outer_files(self) -> list[str]:
        above = [each for each in ancestors(self.top) if is_within(each, self.repository or "/")]
        names = RULE_NAMES[:2] if self.repository else (*RULE_NAMES[:2], ".git/HEAD")
        rules = [join_path(folder, name) for folder in above for name in names]
        return [*rules, *self._git_files[:1], self._global_file]


def _user_setting(name: str) -> str:
    settings = os.environ.get("XDG_CONFIG_HOME") or expand_user("~/.config")
    return join_path(settings, "git", name)


def _stamps(paths: Iterable[str], *, exact: bool = False) -> list[tuple[int, ...] | None]:
    """With `exact`, None stands for a file that is so new that it could change unnoticed."""
    stamps: list[tuple[int, ...] | None] = []
    now = time.time_ns()
    for path in paths:
        try:
            status = file_status(path)
            stamps.append(None if exact and not is_settled(status, now) else stamp(status))
        except OSError:
            stamps.append(())
    return stamps


def _with_folders(paths: Iterable[str], top: str) -> set[str]:
    """Some paths, and the folders that hold them below `top`."""
    found: set[str] = set()
    for path in paths:
        while len(path) > len(top) and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


def _not_reached(top: str, paths: Collection[str], deadline: float, **options: bool) -> set[str]:
    """The paths at which a walk that obeys the ignore files does not arrive."""
    on_the_way = _with_folders(paths, top)
    reached = set(walk_without_git(top, deadline, within=on_the_way.__contains__, **options))
    if time.monotonic() > deadline:
        raise TimeoutError
    return {path for path in paths if path not in reached}
