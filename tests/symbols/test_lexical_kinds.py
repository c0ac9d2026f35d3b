"""Whether a word stands in code, a string or a comment."""

import pytest

from ropewalk_buffers import Snapshot, word_offsets
from ropewalk_symbols import Source


@pytest.mark.parametrize(
    ("path", "text", "kinds"),
    [
        ("a.py", 'x = "{x}"  # {x}', "code string comment"),
        ("a.py", 'Rf"x {x:{x}} {{x}} x"', "string code code string string"),
        ("a.py", 'f"""\n{ {1: x}[x] }\nx"""', "code code string"),
        ("a.py", 'f"{x["a"]}"', "code"),
        ("a.py", '1 if"{x}" else 2', "string"),
        ("a.ts", "`x {x} \\${x} ${f(`${x}`, {a: x})} x`", "string string string code code string"),
        ("a.ts", '"${x}"', "string"),
        ("a.go", "var _ = `${x}`", "string"),
    ],
)
def test_the_code_in_a_strings_holes_is_code(path, text, kinds):
    source = Source(path, Snapshot(text.encode()))
    assert source.lexical_kinds(word_offsets(text.encode(), b"x")) == kinds.split()
