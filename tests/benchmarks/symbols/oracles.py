"""Each language's own parser, asked whether a text is valid and where its declarations are."""

import ast
import json
import os
import subprocess
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ropewalk_buffers import Snapshot
from ropewalk_symbols.declarations.nesting import nest
from ropewalk_symbols.declarations.query import DeclarationQuery
from ropewalk_symbols.declarations.reconcile import ErrorRanges
from ropewalk_symbols.languages import language_of
from ropewalk_symbols.parsing.trees import TREES
from tests.benchmarks.symbols.corpus import GO, HOME, TYPESCRIPT, installed

_HERE = Path(__file__).parent


class Expected(NamedTuple):
    name: str
    first_line: int
    last_line: int
    top_level: bool


def is_valid(path: Path, text: bytes) -> bool:
    if path.suffix == ".py":
        return _python_tree(text) is not None
    return _ask(path, text, spans=False)["valid"]


def declarations(path: Path, text: bytes) -> list[Expected]:
    if path.suffix == ".py":
        tree = _python_tree(text)
        return list(_python_spans(tree, top=True, local=False)) if tree else []
    if path.suffix in (".java", ".rs", ".c"):
        return _from_grammar(path, text)
    return [Expected(*span) for span in _ask(path, text, spans=True)["spans"]]


def _python_tree(text: bytes) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except SyntaxError:
            return None


def _python_spans(parent: ast.AST, *, top: bool, local: bool) -> Iterator[Expected]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield Expected(node.name, node.lineno, node.end_lineno, top)
            yield from _python_spans(node, top=False, local=not isinstance(node, ast.ClassDef))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name) and not local:
                    yield Expected(target.id, node.lineno, node.end_lineno, top)
        elif not isinstance(node, ast.expr):
            yield from _python_spans(node, top=top, local=local)


def _from_grammar(path: Path, text: bytes) -> list[Expected]:
    """tree-sitter alone, and only where it found no error: a reference for the scanner."""
    snapshot = Snapshot(text)
    parsed = TREES.exact(str(path), language_of(str(path)), snapshot)
    damage, reach, found = ErrorRanges(parsed), 0, []
    for each in nest(DeclarationQuery(parsed).everything(), snapshot.rope, "."):
        top, reach = each.start >= reach, max(reach, each.end)
        indented = text[text.rfind(b"\n", 0, each.start) + 1] in b" \t"
        if not damage.touches(each.lead, each.end):
            found.append(Expected(each.name, each.first_line, each.last_line, top and not indented))
    return found


def _ask(path: Path, text: bytes, *, spans: bool) -> dict[str, Any]:
    oracle = _go() if path.suffix == ".go" else _node()
    request = {"path": path.name, "text": text.decode(errors="replace"), "spans": spans}
    oracle.stdin.write(json.dumps(request).encode() + b"\n")
    oracle.stdin.flush()
    return json.loads(oracle.stdout.readline())


def _start(*command: str | Path) -> subprocess.Popen[bytes]:
    """It exits when this process does, at the end of its input."""
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@cache
def _node() -> subprocess.Popen[bytes]:
    flags = "--experimental-vm-modules", "--no-warnings"
    return _start("node", *flags, _HERE / "oracle.js", installed(TYPESCRIPT) / "package")


@cache
def _go() -> subprocess.Popen[bytes]:
    build = [installed(GO) / "bin" / "go", "build", "-o", HOME / "oracle", _HERE / "oracle.go"]
    settings = {"GOCACHE": str(HOME / "go-cache"), "CGO_ENABLED": "0", "GOTOOLCHAIN": "local"}
    subprocess.run(build, check=True, env=os.environ | settings)
    return _start(HOME / "oracle")
