"""Texts that are hard on parsers, and the calls that make the daemon read one."""

import random
from collections.abc import Callable, Iterator

from ropewalk_symbols.languages import LANGUAGES
from tests.harness.agents import Agent
from tests.harness.lsp import PlainEditor

SUFFIXES = sorted({(language.files or ".txt").split()[0] for language in LANGUAGES})
# Each is a file's name and text, and once crashed the daemon or took seconds or gigabytes.
KNOWN = {
    "generics.java": "class A { void f() { x = " + "a<" * 20_000 + "; } }\n",
    "unclosed.ts": "const x = [\n" + "  a < b,\n" * 5000,
    "nested.json": '{"a":' + "[" * 20_000 + "]" * 20_000 + "}\n",
    "comments.c": "/* a\n" * 20_000,
}
_UNITS = [
    *("(", "[", "{", "<", "a<", "a < b,\n", "/*", "/* a\n", "`${", '"', "'''", "\\", "@a(", "#if a\n"),
    *("a.", "a::", "a=", "-", "- ", "> ", "a: ", '{"a":', "[a", "a,", "<a>", "<!--", "<script ", "é,"),
    *("<<A\n", "[[", "--[[", "$(", "if a:\n ", "class a{", "def a\n", "fn a(){", "function a(){"),
    *("a=1\n", "var a=1;", '"a":1,', "# a\n", "// a\n", "int a;", "a ", " ", "\n", "\r", "/[", "*"),
]  # fmt: skip
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_OPENINGS = [
    "",
    "x = ",
    "{",
    "class A {\n",
    "<?php\n",
    "<script>\n",
    "package p\nvar x = ",
    "a:\n ",
]
MARK = "\nmark_1 {\n  twice twice\n}\n"


def odd_text(draw: random.Random, size: int) -> str:
    """A short run of tokens, repeated to `size` bytes, and sometimes closed again."""
    unit = "".join(draw.choices(_UNITS, k=draw.choice([1, 1, 2, 3])))
    closer = "".join(_CLOSERS.get(char, "") for char in reversed(unit)) * draw.randrange(2)
    count = size // len((unit + closer).encode())
    return draw.choice(_OPENINGS) + unit * count + closer * count


def calls(home, root, name: str, text: str) -> Iterator[tuple[str, Callable[[], tuple[str, str]]]]:
    """Each kind of call that reads a text's syntax. A call returns its code and its answer."""
    file, text = root / name, text + MARK
    agent, by_line = Agent(home, root, "legacy"), Agent(home, root, "hashline")

    def answer(result):
        return result.code or "ok", result.text

    def document_symbols():
        reply = editor.request(
            "textDocument/documentSymbol", {"textDocument": {"uri": file.as_uri()}}
        )
        return ("error", reply["error"]["message"]) if "error" in reply else ("ok", "")

    yield "write", lambda: answer(agent.write(name, text))
    yield "edit", lambda: answer(agent.replace(name, "mark_1", "mark_2("))
    yield "ambiguous", lambda: answer(agent.replace(name, "twice", "once"))
    yield "outline", lambda: answer(agent.call("outline", name))
    by_line.read(name, 1, 2)
    yield "block", lambda: answer(by_line.patch(name, "PUT <1*:\n+b"))
    yield "symbol", lambda: answer(agent.call("edit", name, symbol="a@1", content="b = 2"))
    nested = {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}}
    with PlainEditor(home, {"capabilities": nested}) as editor:
        editor.load(file)
        yield "documentSymbol", document_symbols
    file.unlink()
