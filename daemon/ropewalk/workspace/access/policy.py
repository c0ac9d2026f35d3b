"""Which files are off limits wherever they are: the defaults, and the person's settings."""

import json
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.files import open_file
from ropewalk.platform.in_use import FileInUseError
from ropewalk.platform.paths import join_path
from ropewalk.platform.spelling import resolved_path
from ropewalk.workspace.access import sensitive
from ropewalk.workspace.access.aliases import AliasCache, Aliases
from ropewalk.workspace.disk.cache import read_for_search
from ropewalk.workspace.disk.paths import is_within, status_of
from ropewalk.workspace.disk.repositories import repository_of
from ropewalk.workspace.settings import Settings, SettingsFile
from ropewalk_buffers import Rope

# Given a path and whether it is to be written, why an agent's host forbids that; else empty.
HostRule = Callable[[str, bool], str]


class Policy:
    """What the checks of all calls share. `buffer_texts` gives a path's text in open editors."""

    def __init__(
        self, home: str, settings: SettingsFile, buffer_texts: Callable[[str], Iterable[Rope]]
    ) -> None:
        self.home = home
        self.settings = settings
        self.buffer_texts = buffer_texts
        self.alias_cache = AliasCache()
        # Gives a file that is not on disk yet the spelling that an editor has for it.
        self.spelling_of_new: Callable[[str], str] = str

    def is_unreadable(self, path: str) -> bool:
        """Whether the file at a real path may not be read. True while the settings are broken."""
        folder = os.path.dirname(path)
        try:
            Rules(self, [repository_of(folder) or folder]).check(path)
        except Refusal, FileInUseError:
            return True
        return False


class Rules:
    """The policy as one call sees it. The settings are read once, and links are sought once."""

    def __init__(
        self,
        policy: Policy,
        roots: Sequence[str],
        *,
        for_person: bool = False,
        host_rule: HostRule | None = None,
    ) -> None:
        self._policy = policy
        self._host_rule = host_rule
        self._aliases = Aliases(policy.alias_cache, roots)
        self._for_person = for_person
        self._settings_status = status_of(policy.settings.path, follow=True)

    @cached_property
    def settings(self) -> Settings:
        """Raises a refusal if the settings file is broken."""
        return self._policy.settings.read()

    def check(
        self, path: str, shown: str = "", *, spellings: Iterable[str] = (), writing: bool = False
    ) -> None:
        """Refuses a real path if it is protected under any of its names, such as `spellings`.

        Raises FileInUseError if another program keeps its text from being checked.
        """
        shown, status = shown or path, status_of(path, follow=True)
        self._check_names(path, shown, status, spellings, writing=writing)
        if status and stat.S_ISREG(status.st_mode):
            self._check_start(path, shown, lambda size: _start_of(path, size))
        for text in self._policy.buffer_texts(path):
            self.check_text(path, shown, text)

    def check_name(self, path: str, *, writing: bool = False) -> None:
        """As `check`, by this one name alone. It looks at no file."""
        self._check_names(path, path, None, writing=writing, may_have_aliases=False)

    def is_denied(self, path: str) -> bool:
        """Whether a path is in the daemon's folder, or the settings deny it by this name."""
        return is_within(path, self._policy.home) or path in self.settings.deny

    def read_from_disk(self, path: str) -> bytes:
        """Checks and reads a file that no editor has, and opens it only once."""
        self._check_names(path, path, status_of(path, follow=True))
        return read_for_search(path, lambda data: self._check_start(path, path, lambda n: data[:n]))

    def protected_from_outside(
        self, top: str, files: Sequence[str], others: Iterable[tuple[str, bool]]
    ) -> set[str]:
        """Those of a folder's files that a symlink or the host may protect, found all at once.

        `others` are its symlinks and ignored entries, each with whether it is a real folder.
        """
        near = [
            path
            for path, is_folder in others
            if not is_folder or sensitive.holds_sensitive_files(sensitive.fold(path))
        ]
        targets = tuple(self._aliases.targets([join_path(top, "file"), *near]))
        found = {path for path in files if path.startswith(targets)} if targets else set()
        if is_within(settings := resolved_path(self._policy.settings.path), top):
            found.add(settings)
        if rule := self._host_rule:
            found.update(path for path in files if rule(path, False))
        return found

    def _check_names(
        self,
        path: str,
        shown: str,
        status: os.stat_result | None,
        spellings: Iterable[str] = (),
        *,
        writing: bool = False,
        may_have_aliases: bool = True,
    ) -> None:
        settings, is_folder = self.settings, status is not None and stat.S_ISDIR(status.st_mode)
        aliases = self._aliases.of(path, status) if may_have_aliases and not is_folder else ()
        others = {*spellings, *aliases} - {path}
        # `.env` is often a link to `.env.example`, which that makes no secret.
        may_be_secret = not is_folder and not (
            others and sensitive.is_example(sensitive.fold(path))
        )
        for name in (path, *sorted(others)):
            subject = shown if name == path else f"{shown}, which is also {name},"
            folded = sensitive.fold(name)
            if is_within(name, self._policy.home):
                raise Refusal("protected_path", f"{subject} is in Ropewalk's own folder.")
            if name in settings.deny:
                raise Refusal("protected_path", self._policy.settings.denial(subject))
            if self._host_rule and (reason := self._host_rule(name, writing)):
                raise Refusal("protected_path", f"{subject} {reason}.")
            if may_be_secret and sensitive.has_secret_name(folded):
                self._refuse_unless_allowed(name, f"{subject} usually holds secrets")
            if writing and sensitive.is_in_git_folder(folded):
                raise Refusal("protected_path", f"{subject} is inside .git, which is never edited.")
            if writing and not self._for_person and sensitive.is_host_setting(folded):
                self._refuse_unless_allowed(name, f"{subject} sets what agents may do", "change")
        if status and self._settings_status and os.path.samestat(status, self._settings_status):
            raise Refusal("protected_path", f"{shown} is Ropewalk's own settings file.")

    def check_text(self, path: str, shown: str, text: Rope) -> None:
        """Refuses a text that makes the file at a path a secret one."""
        self._check_start(path, shown, lambda size: text.slice(0, size))

    def _check_start(self, path: str, shown: str, read: Callable[[int], bytes]) -> None:
        folded = sensitive.fold(path)
        if sensitive.has_secret_text(folded, read(sensitive.bytes_to_inspect(folded))):
            self._refuse_unless_allowed(path, f"The text of {shown} is a private key or a token")

    def _refuse_unless_allowed(self, name: str, reason: str, verb: str = "read or change") -> None:
        if name not in self.settings.allow:
            raise Refusal(
                "protected_path",
                f"{reason}, so agents may not {verb} it. The person can permit that with "
                f"`allow = [{json.dumps(name, ensure_ascii=False)}]` in "
                f"{self._policy.settings.path}.",
            )


def _start_of(path: str, size: int) -> bytes:
    try:
        descriptor = open_file(path)
        try:
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)
    except FileInUseError:  # it may be free again by the time a tool reads it
        raise
    except OSError:  # then no tool can read it either
        return b""
