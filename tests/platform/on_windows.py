"""The pytest plugin of `make test-windows`: which tests run there, and which cannot."""

import functools
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

_PLAN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def pytest_configure(config):
    if config.args_source is not config.ArgsSource.ARGS:
        config.args = _PLAN["run"]
    # The tests say which line endings a file has, so none are to be translated.
    Path.write_text = functools.partialmethod(Path.write_text, newline="")


def pytest_collection_modifyitems(config, items):
    patterns = [each for group in _PLAN["cannot_run"] for each in group["tests"]]
    left_out = [
        item for item in items if any(fnmatchcase(item.nodeid, f"tests/{p}*") for p in patterns)
    ]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
