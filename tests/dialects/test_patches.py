"""The rules of `apply_patch`, and of `edit_file`'s `patch`, through the daemon.

A case is the files before, a patch, and either the files after or the code of the refusal.
"""

import pytest

from tests.harness.home import tree, write_tree

ABC = "a\nb\nc\n"
TWINS = "def one():\n    x = 0\n    return x\n\ndef two():\n    x = 0\n    return x\n"
SECOND_TWIN = TWINS.removesuffix("x\n") + "1\n"
RETURN = "-    return x\n+    return 1\n"
CLASSES = "".join(f"class {name}:\n    def run(self):\n        pass\n" for name in "AB")
NO_NEWLINE = "\\ No newline at end of file\n"


def envelope(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


def update(body):
    return envelope(f"*** Update File: f\n{body}")


def git(body, name="f"):
    return f"diff --git a/{name} b/{name}\nindex 12..34 100644\n--- a/{name}\n+++ b/{name}\n{body}"


def added(name, body, mode=644):
    header = f"diff --git a/{name} b/{name}\nnew file mode 100{mode}\n"
    return header + (body and f"--- /dev/null\n+++ b/{name}\n{body}")


def deleted(body):
    header = "diff --git a/f b/f\ndeleted file mode 100644\n"
    return header + (body and f"--- a/f\n+++ /dev/null\n{body}")


RENAMED = "diff --git a/f b/d/g\nsimilarity index 90%\nrename from f\nrename to d/g\n"

# Hunks of the file `f`, which mean the same to both tools.
HUNKS = {
    "bare @@": (ABC, "@@\n a\n-b\n+B\n", "a\nB\nc\n"),
    "wrong numbers": (ABC, "@@ -70,9 +3,1 @@\n a\n-b\n+B\n", "a\nB\nc\n"),
    "empty line as context": ("a\n\nb\n", "@@\n a\n\n-b\n+B\n", "a\n\nB\n"),
    "whole lines only": ("ab\nb\n", "@@\n-b\n+B\n", "ab\nB\n"),
    "part of a line": ("ab\n", "@@\n-b\n+B\n", "not_found"),
    "no loose match": ("\tb\n", "@@\n-    b\n+B\n", "not_found"),
    "out of order": (ABC, "@@\n-c\n+C\n@@\n-a\n+A\n", "A\nb\nC\n"),
    "against the text before": (ABC, "@@\n-a\n+z\n@@\n-z\n+y\n", "not_found"),
    "contexts overlap": (ABC, "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", "A\nb\nC\n"),
    "changes overlap": (ABC, "@@\n-a\n-b\n+A\n@@\n-b\n-c\n+C\n", "overlap"),
    "repeated": (TWINS, f"@@\n{RETURN}", "ambiguous"),
    "overlapping repeats": ("}\n}\n}\n", "@@\n }\n-}\n", "ambiguous"),
    "empty file": ("", "@@ -0,0 +1 @@\n+x\n", "x\n"),
    "newline added": ("a\nb", f"@@\n a\n-b\n{NO_NEWLINE}+b\n", "a\nb\n"),
    "newline removed": ("a\nb\n", f"@@\n a\n-b\n+b\n{NO_NEWLINE}", "a\nb"),
    "newline stays missing": ("a\nb", "@@\n a\n-b\n+B\n", "a\nB"),
    "after an open line": ("a\nb", "@@\n b\n+c\n", "a\nb\nc"),
    "open line removed": ("a\nb", "@@\n a\n-b\n", "a"),
    "open line as context": ("a\nb", f"@@\n-a\n+A\n b\n{NO_NEWLINE}", "A\nb"),
    "open line falsely claimed": (ABC, f"@@\n-c\n{NO_NEWLINE}+C\n", "not_found"),
    "LF means CRLF": ("a\r\nb\r\n", "@@\n a\n-b\n+B\n+C\n", "a\r\nB\r\nC\r\n"),
    "CRLF quoted": ("a\r\nb\r\n", "@@\n a\r\n-b\r\n+B\r\n", "a\r\nB\r\n"),
    "some CRs quoted": ("a\r\nb\r\nc\r\n", "@@\n a\r\n-b\r\n+B\n c\n", "a\r\nB\r\nc\r\n"),
    "mixed, ending taken": ("a\nb\r\n", "@@\n a\n-b\r\n+B\n", "a\nB\r\n"),
    "CRLF is not LF": (ABC, "@@\n a\r\n-b\r\n+B\r\n", "not_found"),
    "mixed": ("a\r\nb\nc\r\n", "@@\n a\r\n-b\n+B\n", "a\r\nB\nc\r\n"),
    "BOM unquoted": ("\ufeffa\n", "@@\n-a\n+A\n", "\ufeffA\n"),
    "BOM quoted": ("\ufeffa\n", "@@\n-\ufeffa\n+\ufeffA\n", "\ufeffA\n"),
    "BOM removed": ("\ufeffa\n", "@@\n-\ufeffa\n+a\n", "a\n"),
    "BOM added": ("a\n", "@@\n-a\n+\ufeffa\n", "\ufeffa\n"),
    "rows like headers": ("-- a\nz\n", "@@ -1 +1 @@\n--- a\n+++ b\n@@\n-z\n+Z\n", "++ b\nZ\n"),
    "only LF ends a row": ("a\x0cb\u2028c\n", "@@\n-a\x0cb\u2028c\n+d\n", "d\n"),
    "stray row": (ABC, "@@\n-a\n+A\nb\n", "bad_patch"),
    "empty hunk": (ABC, "@@\n@@\n", "bad_patch"),
}

EDIT_FILE = {
    "no context": (ABC, "@@\n+x\n", "ambiguous"),
    "headers": (ABC, git("@@ -2 +2 @@\n-b\n+B\n"), "a\nB\nc\n"),
    "numbers settle nothing": (TWINS, f"@@ -7 +7 @@\n{RETURN}", "ambiguous"),
    "two files": (ABC, git("@@\n-a\n+A\n") + git("@@\n-b\n+B\n", "g"), "bad_arguments"),
}

# Whole patches, for a project that holds `f` and `taken`.
TWO = "def a():\n    return 1\ndef b():\n    return 2\nx = 1\n"
APPLY_PATCH = {
    "git, CRLF to LF": ("a\r\nb\r\n", git("@@ -1,2 +1,2 @@\n-a\r\n-b\r\n+a\n+b\n"), "a\nb\n"),
    "deletion whose hunks overlap": ("a\n", "--- a/f\n+++ /dev/null\n@@\n-a\n@@\n-a\n", "overlap"),
    "match above its scope": (TWO, update("@@ def b():\n-    return 1\n"), "not_found"),
    "match in a later block": (TWO, update("@@ def a():\n-    return 2\n"), "not_found"),
    "match after its scope": (TWO, update("@@ def b():\n-x = 1\n"), TWO.replace("x = 1\n", "")),
    "unknown scope at the end": (
        TWO,
        update("@@ def c():\n-x = 1\n*** End of File\n"),
        "not_found",
    ),
    "a file under a new file": (
        TWO,
        "*** Begin Patch\n*** Add File: x\n*** Add File: x/y\n*** End Patch",
        "overlap",
    ),
    "add": (ABC, envelope("*** Add File: d/g\n+x\n+\n"), {"f": ABC, "d/g": "x\n\n"}),
    "add empty": (ABC, envelope("*** Add File: g\n"), {"f": ABC, "g": ""}),
    "add onto a file": (ABC, envelope("*** Add File: taken\n+x\n"), "file_exists"),
    "delete": (ABC, envelope("*** Delete File: f\n"), {}),
    "delete nothing": (ABC, envelope("*** Delete File: g\n"), "file_not_found"),
    "first hunk without @@": (ABC, update(" a\n-b\n+B\n"), "a\nB\nc\n"),
    "move": (ABC, update("*** Move to: d/g\n"), {"d/g": ABC}),
    "move and change": (ABC, update("*** Move to: g\n@@\n-b\n"), {"g": "a\nc\n"}),
    "move onto a file": (ABC, update("*** Move to: taken\n@@\n-b\n"), "file_exists"),
    "scope": (TWINS, update(f"@@ def two():\n{RETURN}"), SECOND_TWIN),
    "scope ends": (TWINS, update(f"@@ def one\n{RETURN}"), TWINS.replace("n x", "n 1", 1)),
    "nested scopes": (
        CLASSES,
        update("@@ class B:\n@@     def run(self):\n-        pass\n+        go()\n"),
        CLASSES.removesuffix("pass\n") + "go()\n",
    ),
    "repeated scope": (CLASSES, update("@@ def run(self):\n-        pass\n"), "ambiguous"),
    "unknown scope": (TWINS, update(f"@@ def three():\n{RETURN}"), "not_found"),
    "End of File": (TWINS, update(f"@@\n{RETURN}*** End of File\n"), SECOND_TWIN),
    "End of File appends": (ABC, update("@@\n+d\n*** End of File\n"), ABC + "d\n"),
    "not the End of File": (ABC, update("@@\n-a\n*** End of File\n"), "not_found"),
    "one transaction": (
        ABC,
        envelope("*** Add File: g\n+x\n*** Delete File: taken\n*** Update File: f\n@@\n-z\n"),
        "not_found",
    ),
    "patch in CRLF": (ABC, update("@@\n-b\n+B\n").replace("\n", "\r\n"), "a\nB\nc\n"),
    "unclosed": (ABC, "*** Begin Patch\n*** Delete File: f\n", "bad_patch"),
    "empty": (ABC, envelope(""), "bad_patch"),
    "no file named": (ABC, "@@\n-a\n", "bad_patch"),
    "git line number": (TWINS, git(f"@@ -7 +7 @@\n{RETURN}"), SECOND_TWIN),
    "git line number is off": (TWINS, git(f"@@ -6 +6 @@\n{RETURN}"), "ambiguous"),
    "git without context": (ABC, git("@@ -1,0 +2 @@\n+x\n"), "a\nx\nb\nc\n"),
    "git add": (ABC, added("g", f"@@ -0,0 +1 @@\n+x\n{NO_NEWLINE}"), {"f": ABC, "g": "x"}),
    "git add empty": (ABC, added("g h", ""), {"f": ABC, "g h": ""}),
    "git add onto a file": (ABC, added("taken", "@@ -0,0 +1 @@\n+x\n"), "file_exists"),
    "git delete": (ABC, deleted("@@ -1,3 +0,0 @@\n-a\n-b\n-c\n"), {}),
    "git delete empty": ("", deleted(""), {}),
    "git delete of more": (ABC, deleted("@@ -1 +0,0 @@\n-a\n"), "unseen_change"),
    "git delete empty of more": (ABC, deleted(""), "unseen_change"),
    "git rename": (ABC, RENAMED, {"d/g": ABC}),
    "git rename and change": (ABC, RENAMED + "--- a/f\n+++ b/d/g\n@@\n-b\n", {"d/g": "a\nc\n"}),
    "git quoted name": (
        ABC,
        'diff --git "a/\\303\\251" "b/\\303\\251"\nnew file mode 100644\n',
        {"f": ABC, "é": ""},
    ),
    "git binary": (ABC, "diff --git a/f b/f\nBinary files a/f and b/f differ\n", "bad_patch"),
    "git link": (ABC, "diff --git a/g b/g\nnew file mode 120000\n", "bad_patch"),
}


def check(root, before, call, expected):
    files = {"f": before, "taken": "mine\n"}
    write_tree(root, files)
    result = call()
    if isinstance(expected, str) and expected.replace("_", "").isalpha() and len(expected) > 1:
        assert result.code == expected, result.text
    else:
        assert result.ok, result.text
        files = {"taken": "mine\n"} | ({"f": expected} if isinstance(expected, str) else expected)
    assert tree(root) == {name: text.encode() for name, text in files.items()}


def cases(table):
    return pytest.mark.parametrize(("before", "patch", "expected"), table.values(), ids=table)


@cases(HUNKS | EDIT_FILE)
def test_edit_file_patch(home, root, before, patch, expected):
    client = home.connect(root)

    def call():
        client.call("edit_file", {"command": "view", "file_path": "f"})
        return client.call("edit_file", {"command": "patch", "file_path": "f", "patch": patch})

    check(root, before, call, expected)


@cases(
    APPLY_PATCH
    | {f"update: {name}": (old, update(body), new) for name, (old, body, new) in HUNKS.items()}
)
def test_apply_patch(home, root, before, patch, expected):
    client = home.connect(root, "apply_patch")
    check(root, before, lambda: client.call("apply_patch", {"patch": patch}), expected)


def test_git_modes(home, root):
    write_tree(root, {"f": ABC, "g": ABC})
    (root / "g").chmod(0o755)
    modes = "diff --git a/{0} b/{0}\nold mode 100{1}\nnew mode 100{2}\n".format
    patch = modes("f", 644, 755) + modes("g", 755, 644) + added("h", "@@ -0,0 +1 @@\n+x\n", 755)
    assert home.connect(root, "apply_patch").call("apply_patch", {"patch": patch}).ok
    assert [bool((root / name).stat().st_mode & 0o100) for name in "fgh"] == [True, False, True]


def test_a_line_number_settles_nothing_after_someone_elses_change(home, root):
    client = home.connect(root, "apply_patch")
    write_tree(root, {"f": TWINS})
    client.call("read", {"path": "f"})
    write_tree(root, {"f": "\n" * 4 + TWINS})
    assert client.call("apply_patch", {"patch": git(f"@@ -7 +7 @@\n{RETURN}")}).code == "ambiguous"
