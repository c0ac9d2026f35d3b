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
]
_ENV = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments):
    command = ["git", *_OPTIONS, "-C", *map(str, [folder, *arguments])]
    result = subprocess.run(command, capture_output=True, text=True, env=_ENV)
    assert result.returncode == 0, result.stderr
    return result.stdout


def commit_all(folder):
    """Makes a repository of a folder, with all that is in it."""
    git(folder, "init", "-q")
    git(folder, "add", "-Af")
    git(folder, "commit", "-qm", "all")
