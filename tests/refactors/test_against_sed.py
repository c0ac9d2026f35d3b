"""`replace` over Django gives the bytes that sed gives, and its undo restores them."""

import shutil
import subprocess

from tests.benchmarks.symbols.corpus import installed
from tests.harness.agents import done
from tests.harness.home import tree

# The first few are run by default. The later ones are in hundreds or thousands of files.
WORDS = [
    "mark_safe",
    "QuerySet",
    "для",
    "verbose_name",
    "ValidationError",
    "cached_property",
    "get_queryset",
    "HttpResponse",
    "timezone",
    "ImproperlyConfigured",
    "request",
    "gettext",
    "settings",
    "Model",
    "kwargs",
    "jQuery",
    "div",
    "import",
    "self",
    "Django",
]


def test_replace_over_django(call, root, scale):
    source, unwanted = installed("pypi:django==5.1") / "django", shutil.ignore_patterns("*.pyc")
    shutil.copytree(source, root, ignore=unwanted, dirs_exist_ok=True)
    original = tree(root)
    for index, word in enumerate(WORDS[: scale(3, 20)]):
        whole, expected = index % 2 == 0, root.parent / "sed"
        found = _run(root, "grep", "-rlIZF", word).split("\0")[:-1]
        expected.mkdir()
        _run(root, "cp", "--parents", *found, expected)
        pattern = rf"\b{word}\b" if whole else word
        _run(expected, "sed", "-i", f"s/{pattern}/{word}_2/g", *found)
        done(call("replace", old=word, new=f"{word}_2", word=whole))
        assert tree(root) == original | tree(expected) != original, word
        done(call("undo"))
        assert tree(root) == original, word
        shutil.rmtree(expected)


def _run(folder, *command):
    return subprocess.check_output(command, cwd=folder, env={"LC_ALL": "C.UTF-8"}, text=True)
