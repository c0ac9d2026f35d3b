"""Functions from Python's own library, and the statements in them that a test may edit."""

import ast
import re
import subprocess
import sys
import sysconfig
from functools import lru_cache
from pathlib import Path

RUFF = [str(Path(sys.executable).with_name("ruff")), "format", "--isolated", "--no-cache", "-"]
SIMPLE = (ast.Assign, ast.AugAssign, ast.Return, ast.Raise, ast.Expr)


def formatted(text):
    return subprocess.run(RUFF, input=text, capture_output=True, text=True, check=True).stdout


def simple_rows(text):
    """The rows that are each one whole statement."""
    rows, first = set(), 0
    for function in re.split(r"(?m)^(?=def )", text):
        rows.update(first + row for row in simple_rows_of_function(function))
        first += function.count("\n")
    return rows


@lru_cache(maxsize=2000)
def simple_rows_of_function(text):
    lines = text.splitlines()
    return [
        node.lineno - 1
        for node in ast.walk(ast.parse(text))
        if isinstance(node, SIMPLE) and node.lineno == node.end_lineno
        if lines[node.lineno - 1][node.col_offset] not in "\"'r"
        if not lines[node.lineno - 1][: node.col_offset].strip()
    ]


def real_sources(draw, how_many):
    """Runs of functions from Python's own library, formatted."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    draw.shuffle(paths)
    for path in paths:
        text = path.read_text(encoding="utf-8")
        lines = text.splitlines(keepends=True)
        functions = {
            node.name: "".join(lines[node.lineno - 1 : node.end_lineno])
            for node in ast.parse(text).body
            if isinstance(node, ast.FunctionDef) and 4 < node.end_lineno - node.lineno < 40
        }
        if len(functions) >= 6 and (how_many := how_many - 1) >= 0:
            yield formatted("\n\n".join(list(functions.values())[:7]))
