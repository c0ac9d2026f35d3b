import pytest

from ropewalk_buffers import Change, Snapshot
from ropewalk_symbols import SymbolError
from tests.symbols.sources import checked, source, swap

SHEET = """\
/*! A licence. */
:root {
  --brand: red;
}
/* Buttons. */
.btn {
  color: red;
  &:hover { color: blue }
}
btn { top: 0 }
a:hover { top: 0 }
a.hover { top: 0 }
h1,
h2 > [type='a'] {
  margin:
    0
    1px;
}
@container card (width > 40.5em) {
  .btn { top: 0 }
}
@keyframes spin {
  12.5% { top: 0 }
}
"""
# Valid CSS, most of which the grammar rejects.
VALID = [
    "@layer a.b, c;",
    "@custom-media --wide (400px <= width);",
    "@import url(https://example.com/a?b;c) layer(d) supports(display: grid);",
    "@page :first { @top-left { content: '}' } }",
    "@font-face { unicode-range: U+0025-00FF, u+4??; src: url(data:a/*;b) }",
    "@theme default inline { --color-*: initial; }",
    r".md\:w-1\/2, .a\{, .é { .b & { top: 0 } a:hover { top: 0 } @apply c }",
    "a { --a:; --b: ; --c: { d: e; f: g }; --h: i j:k;; }",
    "a { *zoom: 1; filter: progid:A.b(c=1)\n progid:A.d(e=2); top: if(media(print): 0; else: 1) }",
    "a { color: {{ brand }}; }",
]


def replaced(selector, new):
    sheet = source("a.css", SHEET)
    change = Change(sheet.replace(sheet.find(selector), new.encode()).splices)
    return bytes(Snapshot(SHEET.encode()).apply(change).rope).decode()


@pytest.mark.parametrize(
    ("selector", "line"),
    [
        ("--brand", 3),
        (":root >> --brand", 3),
        (".btn@6", 6),
        ("&:hover", 8),
        (".btn >> &:hover", 8),
        ("btn", 10),
        ("a:hover", 11),
        ("a.hover", 12),
        ('h1,h2>[type="a"]', 13),
        ("@container card (width>40.5em) >> .btn", 20),
        ("@keyframes spin", 22),
        ("spin", 22),
        ("spin >> 12.5%", 23),
    ],
)
def test_selectors(selector, line):
    assert source("a.css", SHEET).find(selector).first_line == line


@pytest.mark.parametrize(
    ("selector", "code", "advice"),
    [
        (".btn", "ambiguous_symbol", "rule: @container card (width > 40.5em) >> .btn"),
        ("h1", "symbol_not_found", "Nearest names: h1, h2 > [type='a']"),
        (".hover", "symbol_not_found", "a.hover"),
    ],
)
def test_a_refusal_gives_a_selector(selector, code, advice):
    with pytest.raises(SymbolError) as refusal:
        source("a.css", SHEET).find(selector)
    assert refusal.value.code == code
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    ("selector", "new", "old"),
    [
        ("--brand", "--brand: blue;", "--brand: red;"),
        ("&:hover", "&:focus { top: 0 }", "&:hover { color: blue }"),
        (":root", "", ":root {\n  --brand: red;\n}\n"),
        (".btn@6", "", "/* Buttons. */\n.btn {\n  color: red;\n  &:hover { color: blue }\n}\n"),
    ],
)
def test_replacing(selector, new, old):
    assert replaced(selector, new) == SHEET.replace(old, new)


@pytest.mark.parametrize(
    ("selector", "new"),
    [
        ("--brand", "blue"),
        ("a:hover", "top: 1px;"),
        ("&:hover", "--a: 1;"),
        ("&:hover", "top: 0; b { top: 0 }"),
    ],
)
def test_a_bare_body_or_value_is_refused(selector, new):
    with pytest.raises(SymbolError) as refusal:
        replaced(selector, new)
    assert refusal.value.code == "slip"


@pytest.mark.parametrize(("line", "lines"), [(6, (5, 9)), (13, (13, 18)), (15, (15, 17))])
def test_blocks(line, lines):
    block = source("a.css", SHEET).block(line)
    assert (block.lead_line, block.last_line) == lines


def test_a_rule_that_is_never_closed_is_not_replaced():
    with pytest.raises(SymbolError) as refusal:
        source("a.css", SHEET.replace("red;\n}", "red;")).find(":root")
    assert refusal.value.code == "unsure_boundary"


@pytest.mark.parametrize("valid", VALID)
def test_valid_css_raises_no_alarm_and_hides_no_rule(valid):
    before = Snapshot(SHEET.encode())
    report = checked("a.css", before, swap(before, "btn { top: 0 }\na", f"btn {{}}\n{valid}\na"))
    assert (report.problems, report.skipped) == ([], None)
    last = source("a.css", f"{valid}\n.z {{ top: 0 }}\n").outline()[-1]
    assert (last.qualified_name, last.sure) == (".z", True)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("color: red;", "color: red", 7, "missing `;`"),
        ("color: red;", "color: red\n  top: 0;", 7, "missing `;`"),
        ("--brand: red;", "--brand: red\n  --b: 0;", 3, "missing `;`"),
        ("color: red;", "color red;", 7, "expected `property: value`"),
        ("color: red;", "color: rgb(1;", 7, "`(` is never closed"),
        ("color: red;", "content: 'a;", 7, "`'` is never closed"),
        ("color: red;", "/* color: red;", 7, "`/*` is never closed"),
        ("a.hover { top: 0 }", "a.hover { top: 0", 12, "`{` is never closed"),
        ("a.hover { top: 0 }", "top: 0;", 12, "outside any rule"),
        ("a.hover {", "a.hover, {", 12, "missing a selector"),
    ],
)
def test_syntax_errors(old, new, line, message):
    before = Snapshot(SHEET.encode())
    (problem,) = checked("a.css", before, swap(before, old, new)).problems
    assert problem.line == line
    assert message in problem.message
