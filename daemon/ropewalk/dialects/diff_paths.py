"""The paths in a diff's header, without the prefixes that git puts before them."""

import codecs
import re

NO_FILE = "/dev/null"
# `a/` and `b/` by default, and the others with `diff.mnemonicPrefix`.
_USUAL_PREFIXES = {f"{letter}/" for letter in "abciwo12"}
_GIT = "diff --git "
_LONGEST_LINE = 8400


def git_line_paths(line: str) -> tuple[str, ...]:
    """The one path that a `diff --git` line names twice; nothing if it names two."""
    for old, new in _splits(line):
        old, new = _without_prefixes(old, new, is_git=True)
        if old == new:
            return (new,)
    return ()


def header_paths(old: str, new: str, command: str) -> tuple[str, ...]:
    """The paths of the `---` and `+++` lines. `command` is the `diff` line above them, if any."""
    if NO_FILE not in (old, new):
        return _without_prefixes(old, new, is_git=command.startswith(_GIT))
    # One name alone does not show where its prefix ends, but the `diff --git` line has both.
    side, name = (1, new) if old == NO_FILE else (0, old)
    for pair in _splits(command):
        if pair[side] == name:
            return (_without_prefixes(*pair, is_git=True)[side],)
    return (name.removeprefix(("a/", "b/")[side]),)


def unquoted(name: str) -> str:
    """Decodes a path that git put in quotes, with C escapes, as it holds something unusual."""
    if not re.fullmatch(r'"(?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})*"', name):
        return name
    escaped = codecs.decode(name[1:-1].encode(), "unicode_escape")
    return escaped.encode("latin-1").decode(errors="replace")


def _splits(line: str) -> list[tuple[str, str]]:
    """Each way to read a `diff --git` line as two names, which may hold spaces; evenest first."""
    if not line.startswith(_GIT) or len(line) > _LONGEST_LINE:
        return []
    names = line.removeprefix(_GIT)
    spaces = [index for index, character in enumerate(names) if character == " "]
    spaces.sort(key=lambda index: abs(2 * index + 1 - len(names)))
    return [(unquoted(names[:index]), unquoted(names[index + 1 :])) for index in spaces[:50]]


def _without_prefixes(old: str, new: str, *, is_git: bool) -> tuple[str, str]:
    if old[:2] != new[:2] and {old[:2], new[:2]} <= _USUAL_PREFIXES:
        return old[2:], new[2:]
    if not is_git:
        return old, new
    # With `diff.noprefix`, or prefixes of one's own, the path is what both names end in.
    shared: list[str] = []
    for ours, theirs in zip(reversed(old.split("/")), reversed(new.split("/")), strict=False):
        if ours != theirs:
            break
        shared.insert(0, ours)
    path = "/".join(shared)
    return (path, path) if path else (old, new)
