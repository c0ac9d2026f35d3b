"""Waiting for a root's index, and reading a search's counts."""

import re

from tests.harness.home import wait_until


def index_of(home, root, seconds=60):
    """The status of a root's index, once it has read all that it is going to."""

    def finished():
        (index,) = (each for each in home.status()["indexes"] if each["root"] == str(root))
        return not index["busy"] and index

    return wait_until(finished, seconds)


def counts_in(text):
    """By file, the matches that a search with `files_only` lists."""
    found = re.findall(r"(?m)^([^(\n].*) \(([\d,]+)\)$", text)
    return {name: int(count.replace(",", "")) for name, count in found}
