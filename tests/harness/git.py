"""Git, free of the settings of whoever runs the tests."""

import os
import subprocess

_OPTIONS = [
    "-c",
    "user.name=T",
    "-c",
    "user.email=t@example.com",
    "-c",
    "protocol.file.allow=always",
    "-c",
    "maintenance.auto=false",
    "-c",
    "init.defaultBranch=main",
]
_ENV = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def _run(folder, arguments, **options):
    command = ["git", *_OPTIONS, "-C", *map(str, [folder, *arguments])]
    return subprocess.run(command, capture_output=True, text=True, env=_ENV, **options)


def git(folder, *arguments, **options):
    result = _run(folder, arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def try_git(folder, *arguments):
    """Whether the command succeeded."""
    return _run(folder, arguments).returncode == 0


def commit_all(folder, message="all"):
    """Commits all that is in a folder, which becomes a repository if it is none."""
    if not os.path.exists(os.path.join(folder, ".git")):
        git(folder, "init", "-q")
    git(folder, "add", "-Af")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)
