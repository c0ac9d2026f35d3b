"""What a command's text tells of the files that it can change. In doubt, it can change any."""

import os
import re
import shlex
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import cached_property

from ropewalk.platform.paths import join_path, normal_path, relative_path
from ropewalk.platform.spelling import resolved_path
from ropewalk.workspace.access import sensitive
from ropewalk.workspace.disk.paths import ancestors

_MOST_CHARACTERS = 20_000
_OPERATORS = "();<>|&\n"
_KEYWORDS = {"!", "{", "}", "do", "done", "elif", "else", "fi", "if", "then", "until", "while"}
_SHELLS = {"bash", "dash", "sh", "zsh"}
# Programs that change no file, and those that change only the files that they are given.
_READERS = {
    *(":", "[", "[[", "basename", "break", "cat", "cmp", "continue", "cut", "date", "diff"),
    *("dirname", "du", "echo", "exit", "false", "grep", "head", "ls", "nl", "printf", "ps", "pwd"),
    *("read", "rg", "seq", "set", "sleep", "stat", "tail", "test", "tr", "true", "wait", "wc"),
}
_WRITERS = {"chmod", "cp", "ln", "mkdir", "mv", "rm", "rmdir", "sed", "tee", "touch", "truncate"}
_GIT_READERS = {"add", "blame", "branch", "diff", "fetch", "grep", "log", "show", "status"}
# What these put in the work tree is git's text, and nobody's change.
_GIT_CHECKOUTS = {
    *("checkout", "cherry-pick", "merge", "pull", "rebase", "reset", "restore", "revert"),
    *("stash", "switch"),
}
_GLOB = re.compile(r"[*?[]")
# A variable, braces, the home folder, or a folder that is joined to `-t`.
_UNKNOWN_PATH = re.compile(r"\$[\w{@*]|\{[^{}]*(,|\.\.)|^~|^-\w*t.")
_WORD = re.compile(r"""[^\s"'`;|&<>()=,]+""")
_REDIRECTION = re.compile(r"(>|\btee( -a)?)\s*[\"']?$")
_SOURCING = re.compile(r"(\bsource|(^|\s)\.|--env-file)[\s=]+$")


class Reach(IntEnum):
    """How likely a command is to have changed a file."""

    CANNOT = 0
    MAY = 1
    NAMES = 2


class CommandText:
    """A command as a shell would split it, as far as that can be told without running it."""

    def __init__(self, text: str, folder: str) -> None:
        self.git_verbs: set[str] = set()
        self._folders = [folder]
        # The words that may be paths which it writes to, and whether it may write to others.
        self._targets: list[str] = []
        self._is_open = False
        self._words: set[str] = set()
        self._parse(text)

    @property
    def checks_out(self) -> bool:
        """Whether it has git put its own text in the work tree."""
        return not self.git_verbs.isdisjoint(_GIT_CHECKOUTS)

    def reach(self, path: str, root: str) -> Reach:
        """Whether it can have changed the file at a path under a root."""
        parts = relative_path(path, root).split("/")
        if parts[-1] in self._words or not self._places.isdisjoint([path, *ancestors(path)]):
            return Reach.NAMES
        if any(fnmatchcase(part, name) for name in self._patterns for part in parts):
            return Reach.NAMES
        # `sed -i.bak` adds to a name, and our idea of the working directory may be wrong.
        names = tuple(filter(None, map(os.path.basename, self._places)))
        is_near = any(part.startswith(names) for part in parts) or any(
            fnmatchcase(parts[-1], f"{name}*") for name in self._patterns
        )
        return Reach.MAY if self._is_open or is_near else Reach.CANNOT

    @cached_property
    def _places(self) -> set[str]:
        joined = {join_path(folder, each) for folder in self._folders for each in self._targets}
        return {*map(normal_path, joined), *map(resolved_path, joined)}

    @cached_property
    def _patterns(self) -> set[str]:
        names = (os.path.basename(target.rstrip("/")) for target in self._targets)
        # With a pattern among its folders, a plain name is in no one place either.
        return {name for name, each in zip(names, self._targets, strict=True) if _GLOB.search(each)}

    def _parse(self, text: str) -> None:
        lexer = shlex.shlex(text, posix=True, punctuation_chars=_OPERATORS)
        lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
        try:
            if len(text) > _MOST_CHARACTERS or "\0" in text or not text.strip():
                raise ValueError
            tokens = list(lexer)
        except ValueError:
            self._open([text[:_MOST_CHARACTERS]])
            return
        if "`" in text or "$(" in text:
            self._is_open = True
        words, operator = list[str](), ""
        for token in [*tokens, ";"]:
            if token and not token.strip(_OPERATORS):
                operator = token
                if not token.endswith(("<", ">", ">&", ">|")):
                    self._simple_command(words)
                    words = []
                continue
            if ">" in operator:
                self._write_to([token])
            elif "<" not in operator:
                words.append(token)
            operator = ""

    def _simple_command(self, words: list[str]) -> None:
        while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0])):
            words = words[1:]
        program, *arguments = words or [":"]
        program = re.sub(r"^(/usr)?/bin/", "", program)
        if program in _SHELLS and len(arguments) == 2 and re.fullmatch("-[a-z]*c", arguments[0]):
            self._parse(arguments[1])
        elif program == "cd" and len(arguments) == 1 and len(self._folders) < 50:
            self._is_open |= arguments[0] == "-" or bool(_UNKNOWN_PATH.search(arguments[0]))
            self._folders += [join_path(folder, arguments[0]) for folder in self._folders]
        elif program in _WRITERS:
            self._write_to([re.sub(r"^--[\w-]+=", "", each) for each in arguments])
            self._name(arguments)  # a script for `sed` can name a file too
        elif program == "git" and arguments and arguments[0] in _GIT_READERS | _GIT_CHECKOUTS:
            self.git_verbs.update(arguments[: 1 + (arguments[0] == "stash")])
        elif program not in _READERS:
            self.git_verbs.update(arguments if program == "git" else ())
            self._open(arguments)

    def _write_to(self, targets: list[str]) -> None:
        self._targets += filter(None, targets)
        if any(map(_UNKNOWN_PATH.search, targets)):
            self._is_open = True

    def _open(self, words: list[str]) -> None:
        self._is_open = True
        self._name(words)

    def _name(self, words: list[str]) -> None:
        for word in words:
            self._words.update(map(os.path.basename, [word, *_WORD.findall(word)]))


def without_secrets(text: str, folder: str) -> str:
    """The text to keep of a command. One that writes to a secret file may spell out the secret."""
    for found in _WORD.finditer(text):
        path = join_path(folder, found[0][:300])
        before = text[max(found.start() - 20, 0) : found.start()]
        if sensitive.has_secret_name(sensitive.fold(path)) and (
            _REDIRECTION.search(before) or (os.path.lexists(path) and not _SOURCING.search(before))
        ):
            return withheld(text)
    return text


def withheld(text: str) -> str:
    """What stands for a command that concerns a secret file."""
    program = re.match(r"\s*([\w./-]*)", text)
    return f"{program[1] if program else ''} ... (not kept, as it concerns a secret file)"
