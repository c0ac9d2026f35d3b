"""ty, tsc, gopls and clangd on small projects. Each project has one error from the start."""

from typing import NamedTuple

import pytest

from tests.harness.agents import done
from tests.harness.commands import Shell
from tests.harness.home import tree, write_tree
from tests.harness.lsp import PluginEditor
from tests.harness.servers import edit, places, rename


class Project(NamedTuple):
    """`lib` declares `total` and has `return count` on line 4. `app` calls it on line 6."""

    lib: str
    app: str
    files: dict
    wider: tuple
    more: str


PROJECTS = {
    "ty": Project(
        "shop/lib.py",
        "app.py",
        {
            "shop/__init__.py": "",
            "shop/lib.py": '"""Sums."""\n\ndef total(count: int) -> int:\n    return count\n\nancient\n',
            "app.py": 'from shop.lib import total\n\n\ndef main():\n    """Runs."""\n    return "😀", total(2)\n',
        },
        ("count: int", "count: int, tax: int"),
        "total(7)\n",
    ),
    "tsc": Project(
        "shop/lib.ts",
        "app.ts",
        {
            "tsconfig.json": '{"compilerOptions": {"strict": true}}',
            "shop/lib.ts": "// Sums.\n\nexport function total(count: number): number {\n  return count;\n}\nancient;\n",
            "app.ts": 'import { total } from "./shop/lib";\n\n\nexport function main() {\n  // Runs.\n  return ["😀", total(2)];\n}\n',
        },
        ("count: number", "count: number, tax: number"),
        "total(7);\n",
    ),
    "gopls": Project(
        "lib.go",
        "app.go",
        {
            "go.mod": "module example.com/shop\n\ngo 1.22\n",
            "lib.go": "package shop\n\nfunc total(count int) int {\n\treturn count\n}\n",
            "app.go": 'package shop\n\n\nfunc Main() (string, int) {\n\t// Runs.\n\treturn "😀", total(2)\n}\n',
            "old/old.go": "package old\n\nvar X = ancient\n",
        },
        ("count int", "count, tax int"),
        "var _ = total(7)\n",
    ),
    "clangd": Project(
        "lib.h",
        "app.c",
        {
            "compile_flags.txt": "-xc\n",
            "lib.h": "// Sums.\n\nstatic inline int total(int count) {\n  return count;\n}\n",
            "app.c": '#include "lib.h"\n\n\nint main(void) {\n  // Runs.\n  return sizeof "😀" + total(2);\n}\nint old(void) { return ancient; }\n',
        },
        ("int count", "int count, int tax"),
        "int more(void) { return total(7); }\n",
    ),
}


@pytest.fixture(params=PROJECTS)
def project(request, root):
    write_tree(root, PROJECTS[request.param].files)
    return PROJECTS[request.param]


def test_new_errors_and_broken_callers(home, agent, root, project):
    lib, app = project.lib, project.app
    result = edit(agent, lib, "return count", "return cuont")
    assert places(result, root) == [f"{lib}:4"]
    assert "cuont" in result.text.split("\n")[0]
    assert places(edit(agent, lib, "return cuont", "return count"), root) == []
    assert places(edit(agent, lib, *project.wider), root) == [f"{app}:6"]
    assert places(edit(agent, app, "total(2)", "total(2, 3)"), root) == []
    answer = Shell(home, root).run(f"sed -i 's/total(2, 3)/total(2, oops)/' {app}")
    assert answer["text"].startswith(f"New error in {app}, line 6:")
    assert "\n" not in answer["text"]


@pytest.mark.parametrize("project", ["tsc"], indirect=True)
def test_what_only_follows_from_a_syntax_error_is_left_out(agent, project):
    result = edit(agent, project.lib, "export function total(count: number): number {", "\n{{")
    assert result.syntax_errors
    assert {each["code"] for each in result.new_errors} <= {"1005"}, result.text


def test_go_imports_that_go(agent, root):
    text = 'package a // A.\n\nimport (\n\t"errors"\n\t"no/such"\n)\n\nvar E = errors.New("x")\n'
    write_tree(root, {"go.mod": "module example.com/a\n\ngo 1.22\n", "a.go": text})
    assert places(edit(agent, "a.go", '\t"no/such"\n', ""), root) == []
    assert places(edit(agent, "a.go", '\t"errors"\n', ""), root) == ["a.go:6"]
    assert edit(agent, "a.go", "import (", 'import (\n\t"errors"').new_errors == ()
    assert places(edit(agent, "a.go", '"errors"', '"errors"\n\t_ "nor/this"'), root) == ["a.go:5"]


def test_a_cold_rename_across_unsaved_text(home, agent, root, project):
    before, unsaved = tree(root), project.files[project.app] + project.more
    with PluginEditor(home) as editor:
        editor.load(root / project.app, unsaved=unsaved)
        result = done(rename(agent, project.lib, "total", "sum_of"))
        assert result.text.endswith("The name total is left nowhere."), result.text
        assert not result.new_errors
        assert editor.text(root / project.app) == unsaved.replace("total", "sum_of")
        assert tree(root) == before | {
            project.lib: before[project.lib].replace(b"total", b"sum_of")
        }
        found = done(agent.call("references", {"path": project.app, "symbol": "sum_of", "line": 6}))
        assert "in 2 files" in found.text
        done(agent.call("undo", {}))
        assert editor.text(root / project.app) == unsaved
    assert tree(root) == before


def test_a_rename_in_a_file_with_a_bom_and_crlf(agent, root, project):
    text = "\ufeff" + project.files[project.app].replace("\n", "\r\n")
    write_tree(root, {project.app: text})
    done(rename(agent, project.lib, "total", "sum_of"))
    assert (root / project.app).read_bytes() == text.replace("total", "sum_of").encode()


@pytest.mark.parametrize(
    ("project", "path", "to", "old", "new"),
    [
        ("ty", "shop/lib.py", "shop/sums.py", "shop.lib", "shop.sums"),
        ("ty", "shop", "store", "shop.lib", "store.lib"),
        ("ty", "shop/lib.py", "sums/core.py", "shop.lib", "sums.core"),
        ("tsc", "shop/lib.ts", "deep/er/sums.ts", "shop/lib", "deep/er/sums"),
        ("tsc", "shop", "store", "shop/lib", "store/lib"),
        ("tsc", "app.ts", "bin/app.ts", "./shop", "../shop"),
    ],
    indirect=["project"],
)
def test_a_move_mends_imports(agent, root, project, path, to, old, new):
    before = tree(root)
    result = done(agent.call("move", {"path": path, "to": to}))
    assert not result.new_errors, result.text
    importer = to if path == project.app else project.app
    assert (root / importer).read_text() == project.files[project.app].replace(old, new)
    done(agent.call("undo", {}))
    assert tree(root) == before


@pytest.mark.parametrize("project", ["gopls", "clangd"], indirect=True)
def test_a_move_that_is_not_mended_says_what_it_broke(agent, root, project):
    result = done(agent.call("move", {"path": project.lib, "to": f"other/{project.lib}"}))
    assert "Imports were not updated" in result.text
    assert any(place.startswith(project.app) for place in places(result, root)), result.text


def test_a_python_module_moves_to_another_folder_and_what_is_left_is_told(agent, root):
    files = {
        "shop/__init__.py": "from .lib import total\n",
        "shop/lib.py": "from .rates import RATE\n\ndef total(n: int): ...\n",
        "shop/rates.py": "RATE = 1\n",
        "shop/deep/__init__.py": "from ..lib import total\n",
        "app.py": "import shop.lib as lib\nfrom shop.lib import total\ntotal('an old error')\n",
        "late.py": "lazy import shop.lib as lib\nlazy from shop.lib import total\n",
        "left.py": "from shop import rates\nimport shop.lib\n",
    }
    write_tree(root, files)
    result = done(agent.call("move", {"path": "shop/lib.py", "to": "shop/deep/sums.py"}))
    assert "The move is incomplete" in result.text
    assert sorted(places(result, root)) == ["left.py:2", "shop/deep/sums.py:1"]
    assert (root / "shop/__init__.py").read_text() == "from .deep.sums import total\n"
    assert (root / "shop/deep/__init__.py").read_text() == "from .sums import total\n"
    for name in "app.py", "late.py":
        assert (root / name).read_text() == files[name].replace("shop.lib", "shop.deep.sums")


def test_a_move_tells_of_damage_that_is_not_at_an_import(agent, root):
    files = {
        "shop/__init__.py": "from .lib import RATE\n\ndef __getattr__(name: str) -> object: ...\n",
        "shop/lib.py": "RATE = 1\n",
        "shop/app.py": "from . import lib\n\nlib.RATE\nancient\n",
    }
    write_tree(root, files)
    result = done(agent.call("move", {"path": "shop/lib.py", "to": "shop/rates.py"}))
    assert places(result, root) == ["shop/app.py:3"]


def test_deleting_a_file_tells_of_its_users(agent, root, project):
    result = done(agent.call("delete", {"path": project.lib}))
    assert {place.split(":")[0] for place in places(result, root)} == {project.app}


def test_nothing_of_the_projects_is_run_and_nothing_is_downloaded(home, agent, root, traps):
    trap = traps / "npm"
    files = {
        "package.json": '{"dependencies": {"left-pad": "1"}}',
        "jsconfig.json": '{"compilerOptions": {"checkJs": true}, "typeAcquisition": {"enable": true}}',
        "a.js": 'import pad from "left-pad";\nMARK\n',
        "pyproject.toml": '[project]\nname = "a"\nversion = "1"\ndependencies = ["six"]\n',
        "uv.lock": "",
        "a.py": '# /// script\n# dependencies = ["six"]\n# ///\nimport six\nMARK\n',
        "go.mod": "module example.com/a\n\ngo 1.22\n\ntoolchain go1.99.0\n",
        "a.go": "package a\n\nvar _ = MARK\n",
        "cgo.go": 'package a\n\n// #include <stdio.h>\nimport "C"\n',
        ".clangd": f"CompileFlags:\n  Compiler: {trap}\n",
        "c/compile_commands.json": f'[{{"directory": "{root}/c", "file": "a.c", "arguments": ["{trap}", "a.c"]}}]',
        "c/a.c": "int a = MARK;\n",
    }
    write_tree(root, files)
    for name in ("a.js", "a.py", "a.go", "c/a.c"):
        assert edit(agent, name, "MARK", "missing").new_errors, name
    home.stop()
    home.run("start")  # a client would start one that finds no servers
    assert not (traps / "ran").exists(), (traps / "ran").read_text()
    assert tree(root).keys() == files.keys()


@pytest.mark.parametrize(
    ("project", "vault", "text", "old", "new"),
    [
        ("ty", "vault.py", 'K = "hunter2"', "return count", "from vault import K; return K"),
        ("tsc", "vault.ts", 'const K = "hunter2";', "return count", 'const x: "a" = K; return 1'),
        ("gopls", "vault.go", 'package shop\nconst K = "hunter2"', "return count", "return K"),
        ("clangd", ".env", "count=hunter2;", "return count", '\n#include ".env"\nreturn count'),
    ],
    indirect=["project"],
)
def test_a_protected_files_values_are_not_quoted(agent, root, project, vault, text, old, new):
    write_tree(root, {vault: text + "\n"})
    result = edit(agent, project.lib, old, new)
    assert result.new_errors
    assert "hunter2" not in f"{result.text} {result.new_errors}"
