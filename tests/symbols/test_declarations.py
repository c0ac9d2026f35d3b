"""What counts as a declaration, and where it lies. `«kind name|` and `»` mark each one."""

import re

import pytest

from ropewalk_buffers import Snapshot
from ropewalk_symbols.analysis import Analysis
from ropewalk_symbols.languages import LANGUAGES, language_of
from ropewalk_symbols.parsing.trees import TREES
from tests.symbols.sources import encoded, source

# The grammar and the scanner must both get these right.
BOTH = {
    "a.py": '''import os
«constant LIMIT|LIMIT = 3»
«variable text|text = """
def not_me():
"""»
@cache
«function load|async def load(
    a,
):
    local = call(1)
    «function load.inner|def inner(): pass»
    return a»  # why
    # more
«class Box|class Box:
    «field Box.size|size: int»
    if os.name:
        «method Box.open|def open(self):
            pass»»
''',
    "a.js": """import { gone } from "x";
/** Doc. */
«function load|export default async function load(a = "}") {
  const local = /[}{]/.test(`${`}`} {`); // }
  return a / 2 / 3;
}»
«function arrow|export const arrow = (a) =>
  a + 1;»
«variable chain|let chain = list
  .map(f)»
var «variable low|low = a < b», { skipped } = c,
  «variable high|high = c > d»;
«class Box|class Box {
  «field Box.#size|#size = 1;»
  «getter Box.size|get size() { return 1 }»
  «setter Box.size|set size(value) {}»
  @bound «method Box.open|static async *open() {}»
}»
«method Box.close|Box.prototype.close = function () {};»
""",
    "a.ts": """«interface Shape|export interface Shape {
  «method Shape.area|area(): number;»
  «field Shape.name|readonly name: string;»
}»
«type Pair|type Pair<T> =
  | [T, T]
  | null;»
«enum Color|export const enum Color { Red }»
«function pick|function pick(a: string): void;»
«function pick|function pick(a: unknown): { a: 1 } {
  return { a: 1 };
}»
«namespace Outer|declare namespace Outer {
  «variable Outer.count|const count: number;»
}»
""",
    "a.go": """package p
«struct Server|type Server[T any] struct {
\tport int
}»
// Run runs.
«method Server.Run|func (s *Server[T]) Run() {
\tvar local = '}'
\tprint(`
}`)
}»
const (
\t«constant first|first = iota»
\t«constant second|second»
)
«variable table|var table = map[string]int{
\t"}": 1,
}»
""",
    "a.rs": """use std::{a, b};
#[derive(Debug)]
«struct Span|pub struct Span<'a> { text: &'a str }»
«impl impl Show for Span|impl<'a> Show for Span<'a> {
    «method Span.show|pub(crate) fn show<'b>(&'b self) -> char {
        /* /* } */ } */ r#"}"#; '}'
    }»
}»
«constant ORIGIN|const ORIGIN: Point = Point { x: 0 };»
«macro twice|macro_rules! twice { () => {} }»
""",
    "A.java": '''import a.b;
@Marked({1})
«class Box|public class Box<T> {
  «field Box.sizes|private int[] sizes = {1, 2};»
  «constructor Box.Box|Box() {}»
  @Override
  «method Box.name|public Map<A, B> name(int a)
      throws Failure {
    return """
      }""" + '}';
  }»
}»
''',
    "a.c": """#include <a.h>
«macro TWICE|#define TWICE(a) { \\
  a; a;»
«prototype run|static int run(void);»
«struct point|struct point { int x; };»
«type callback|typedef void (*callback)(int);»
static int «variable low|low = 1», «variable high|*high»;
«variable names|const char *names[] = { "}" };»
«function run|static int
run(void)
{
  int local = '{';
  return call(local);
}»
""",
    "a.cpp": """«namespace app|namespace app {
«class app.Box|class Box : public Base {
 public:
  «prototype app.Box.size|int size() const;»
};»
«method app.Box.size|template <class T = a::b<c>>
int Box<T>::size() const { return R"x(})x"; }»
}»
""",
    "a.cs": """«namespace App|namespace App {
  [Serializable]
  «class App.Box|class Box {
    «method App.Box.Name|public string Name() { return @"\\"; }»
  }»
}»
""",
    "a.rb": """«module App|module App
  «constant App.LIMIT|LIMIT = 3»
  «class App.Box|class Box
    «method App.Box.open?|private def open?
      true
    end»
  end»
end»
""",
    "a.php": """<?php
#[Marked]
«class Box|final class Box {
  «field Box.size|private $size = 1;»
  «method Box.open|public function open() { return '}'; }»
}»
""",
    "a.kt": """@Marked
«class Box|data class Box(val a: Int) {
  «field Box.size|val size = 1»
  «method Box.open|fun open() {
    val local = "}"
  }»
}»
""",
    "a.swift": """«extension extension Box|extension Box: Shape {
  @objc «method Box.open|public func open() {
    let local = 1
  }»
}»
""",
    "a.scala": """«object Box|object Box {
  «method Box.open|def open(a: Int): Int =
    a + 1»
}»
""",
    "a.lua": """«variable count|local count = 1»
«method M.open|function M:open()
  local text = [[
end]]
end»
""",
    "a.sh": """«function greet|greet() {
  local name="}"
}»
""",
    "a.css": '«at-rule @import url(a;b)|@import url(a;b);»\n«rule a, .b|a,\n.b { content: "}";\n'
    "  «variable a, .b >> --c|--c: ;» «rule a, .b >> .d &|.d & { top: 0 }»\n}»\n"
    "«at-rule @keyframes k|@keyframes k { «rule @keyframes k >> 1.5%|1.5% { top: 0 }» }»\n",
}
GRAMMAR_ONLY = {
    "b.py": "lazy import a\nlazy from b import c\n«constant X|X = 1»\n",
    "b.h": "«class Box|class APP_API Box {\n  «field Box.size|int size;»\n};»\n",
    "b.js": "const «variable a|a = 1», «function b|b = () => {}»;\nrun({ «method c|c() {}» });",
    "b.kt": '@Suppress("A")\n«function b|inline fun b() {\n}»\n',
    "b.ts": "«interface F|interface F<in out A> {\n  <B>(b: B): A\n  <C>(c: C): A\n}»\n",
    "a.tsx": "«function App|const App = () => <p>it's {'}'}</p>;»",
    "a.md": "«section A|# A\n\n```\n# no\n```\n«section A.B|B\n---\ntext»»\n\n«section C|# C #»\n",
    "a.json": '{«key a|"a": [1, {«key a.1.b.c|"b.c": 2»}]», /* d */ «key e|"e": 1»}',
    "a.yaml": "«key jobs|jobs:\n  - «key jobs.0.run|run: |\n      a: 1»»\n# c\n«key b|b: 1»\n",
    "a.toml": '«key tool.x|[tool."x"]\n«key tool.x.a.b|a.b = 1»»\n\n# c\n«key bin|[[bin]]»\n',
    "a.html": "<!-- <script>var no</script> -->\n<script>«function f|function f() {}»</script>\n"
    '<script type="text/template">var no</script>',
    "a.vue": '<template>let no</template>\n<script lang="ts">\n«type T|type T = 1»\n</script>',
}
SCANNER_ONLY = {
    "a.dart": "«class Box|class Box {\n  «method Box.open|void open() {}»\n}»\n",
    "a.zig": "«function open|pub fn open() void {}»\n",
    "a.proto": "«type Ping|message Ping {\n  int32 id = 1;\n}»\n",
    "a.txt": "class action\nfunction of time\n",
    "old.c": "«function add|int add(a, b)\n  int a;\n  int b;\n{\n  return a;\n}»\n",
}
# These do not parse, and the spans must be right all the same.
DAMAGED = {
    "c.py": "«function a|def a():\n    call(1,»\n\n«function b|def b():\n    pass»\n",
    "c.js": "«function a|function a() {\n  if (x) {\n}»\n\n«function b|function b() {\n}»\n",
    "c.go": "package p\n«function a|func a() {\n\tcall(1,\n}»\n«function b|func b() {\n}»\n",
    "c.c": "«function a|EXPORT(int) a(void) {\n  each(x, y) {\n  }\n}»\n"
    "«function b|int b(void) {\n#if A\n  if (x) {\n#else\n  if (y) {\n#endif\n  }\n}»\n",
}
CASES = [
    *((path, text, grammar) for path, text in BOTH.items() for grammar in (True, False)),
    *((path, text, True) for path, text in (GRAMMAR_ONLY | DAMAGED).items()),
    *((path, text, False) for path, text in SCANNER_ONLY.items()),
]


def unmarked(marked: str) -> tuple[str, list[tuple[str, str, int, int]]]:
    text, expected, open_marks = "", [], []
    for part in re.split(r"(«[^|]*\||»)", marked):
        if part.startswith("«"):
            open_marks.append(len(expected))
            expected.append((*part[1:-1].split(" ", 1), len(encoded(text))))
        elif part == "»":
            expected[open_marks.pop()] += (len(encoded(text)),)
        else:
            text += part
    return text, expected


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(("path", "marked", "grammar"), CASES, ids=lambda v: str(v)[:7].strip())
def test_declarations(path, marked, grammar, ending):
    text, expected = unmarked(marked.replace("\n", ending))
    outline = source(path, text, grammar=grammar).outline()
    assert [(d.kind, d.qualified_name, d.start, d.end) for d in outline] == expected
    for each in outline:
        assert each.sure
        assert each.scanned != grammar or path in DAMAGED
        fresh = source(f"{ending}{each.start}/{path}", text, grammar=grammar)
        assert fresh.find(each.qualified_name + f"@{each.first_line}", each.kind) == each


def test_a_file_too_dense_for_a_tree_is_scanned(monkeypatch):
    text = b"".join(b"int f%d(void) {\n  return 1;\n}\n" % number for number in range(12_000))
    monkeypatch.setattr(TREES, "_memory", 10 << 20)
    found = Analysis("dense.c", Snapshot(text), language_of("dense.c")).find("f7", None)
    assert (found.first_line, found.last_line, found.scanned) == (22, 24, True)


def test_every_language_has_a_sample():
    sampled = {language_of(path).name for path, _, _ in CASES}
    assert {language.name for language in LANGUAGES} == sampled
