"""Suites and tests in JavaScript and TypeScript."""

import pytest

from tests.harness.agents import Agent, done
from tests.symbols.sources import source

CODE = """\
function parse() {}
app.get("/", () => {});
test.use("x", () => {});
describe("parse", () => {
  const input = "1.2";
  function helper() {}
  // Why.
  it('reads v1.2, or #3', async () => {
    expect(input).toBe(1);
  });
  describe.each([1, 2])("with %i", function (n) {
    test.skip(`is ${n}`, { timeout: 1 }, () => {})
  });
});
"""


@pytest.mark.parametrize("path", ["a.test.js", "a.spec.ts", "a.test.tsx"])
def test_the_outline_has_suites_and_tests(path):
    found = [
        (d.kind, d.qualified_name, d.first_line, d.last_line) for d in source(path, CODE).outline()
    ]
    assert found == [
        ("function", "parse", 1, 1),
        ("suite", "parse", 4, 14),
        ("function", "parse.helper", 6, 6),
        ("test", "parse.reads v1.2, or #3", 8, 10),
        ("suite", "parse.with %i", 11, 13),
        ("test", "parse.with %i.is ${n}", 12, 12),
    ]


def test_a_name_need_not_be_literal_nor_a_body_a_function():
    code = """\
describe(Cart.name, () => {
  it("waits", fakeAsync(() => {}));
  it.todo("later");
  it("has " + n, () => {});
  log("no test");
  test(input);
});
"""
    names = [each.name for each in source("a.test.ts", code).outline()]
    assert names == ["Cart.name", "waits", "later", '"has " + n']


@pytest.mark.parametrize(
    ("selector", "kind", "line"),
    [
        ("parse", None, 1),
        ("parse", "suite", 4),
        ("parse", "describe", 4),
        ("helper", None, 6),
        ("reads v1.2, or #3", None, 8),
        ("parse.reads v1.2, or #3", "it", 8),
        ("is ${n}", None, 12),
    ],
)
def test_each_can_be_selected(selector, kind, line):
    assert source("a.js", CODE).find(selector, kind).first_line == line


def test_a_test_is_replaced_and_another_added_below_it(home, root):
    (root / "a.js").write_text(CODE)
    agent, lines = Agent(home, root), CODE.splitlines(True)
    done(agent.read("a.js"))
    one, two = "  it('one', () => {});\n", "  it('two', () => {});\n"
    done(agent.command("replace_symbol", "a.js", symbol="reads v1.2, or #3", new_str=one))
    done(agent.command("insert", "a.js", insert_after_symbol="one", new_str=two))
    assert (root / "a.js").read_text() == "".join([*lines[:7], one, two, *lines[10:]])
