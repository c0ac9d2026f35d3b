"""The forms of a patch that Codex's own tool takes."""

import pytest

from tests.harness.agents import Agent, done, refused
from tests.harness.home import tree, write_tree

ABC = "a\nb\nc\n"
TWO = "class A:\n    def run():\n        x\nclass B:\n    def run():\n        y\n"
HUNK = "@@\n-b\n+B\n"
CHANGED = {"f": "a\nB\nc\n"}


def envelope(body):
    return f"*** Begin Patch\n{body}*** End Patch"


def update(hunks):
    return envelope(f"*** Update File: f\n{hunks}")


# The file `f`, the patch, and the files afterwards or the code of the refusal.
CASES = {
    "bare addition": (ABC, update("@@\n+x\n+y\n"), {"f": ABC + "x\ny\n"}),
    "without @@": (ABC, update("+x\n"), {"f": ABC + "x\n"}),
    "two additions": (ABC, update("@@\n+x\n@@\n+y\n"), {"f": ABC + "x\ny\n"}),
    "addition, then a change": (ABC, update("@@\n+x\n" + HUNK), {"f": "a\nB\nc\nx\n"}),
    "addition without a final newline": ("a", update("@@\n+x\n"), {"f": "a\nx"}),
    "addition in CRLF": ("a\r\n", update("@@\n+x\n"), {"f": "a\r\nx\r\n"}),
    "addition below a context hunk": (ABC, update("@@\n a\n@@\n+x\n"), "ambiguous"),
    "numbered addition": (ABC, update("@@ -1,0 +2 @@\n+x\n"), "ambiguous"),
    "under a scope": (ABC, update("@@ b\n+x\n"), {"f": "a\nb\nx\nc\n"}),
    "under the last line": ("a\nb", update("@@ b\n+x\n"), {"f": "a\nb\nx"}),
    "under two scopes": (
        TWO,
        update("@@ class B:\n@@ def run():\n+        w\n"),
        {"f": TWO.replace("y", "w\n        y")},
    ),
    "under a scope that repeats": (TWO, update("@@ def run():\n+        w\n"), "ambiguous"),
    "under the scope after a hunk": (
        TWO,
        update("@@\n class B:\n@@ def run():\n+        w\n"),
        {"f": TWO.replace("y", "w\n        y")},
    ),
    "under a missing scope": (ABC, update("@@ z\n+x\n"), "not_found"),
    "padded header": (ABC, envelope(f"  *** Update File: f \n{HUNK}"), CHANGED),
    "padded ends": (
        ABC,
        f"\n *** Begin Patch \n*** Update File: f\n{HUNK} *** End Patch \n",
        CHANGED,
    ),
    "all padded": (
        ABC,
        envelope(f"  *** Update File: f\n{HUNK}  *** Add File: g\n+g\n  *** Add File: h\n"),
        CHANGED | {"g": "g\n", "h": ""},
    ),
    "padded move": (ABC, update(f" *** Move to: g\n{HUNK}"), {"g": CHANGED["f"]}),
    "blank rows": (ABC, envelope(f"\n*** Update File: f\n\n{HUNK}\n"), CHANGED),
    "a marker as context": (
        "*** Delete File: f\nb\n",
        update("@@\n *** Delete File: f\n-b\n+B\n"),
        {"f": "*** Delete File: f\nB\n"},
    ),
    "a move as context": (
        "*** Move to: g\nb\n",
        update(" *** Move to: g\n-b\n+B\n"),
        {"f": "*** Move to: g\nB\n"},
    ),
    "heredoc": (ABC, f"<<'EOF'\n{update(HUNK)}\nEOF\n", CHANGED),
    "bare heredoc": (ABC, f"<<EOF\n{update(HUNK)}\nEOF", CHANGED),
    "the whole command": (ABC, f'apply_patch <<"PATCH"\n{update(HUNK)}\nPATCH\n', CHANGED),
    "git diff in a fence": (ABC, f"```diff\n--- a/f\n+++ b/f\n{HUNK}```\n", CHANGED),
    "open heredoc": (ABC, f"<<EOF\n{update(HUNK)}\n", "bad_patch"),
    "empty heredoc": (ABC, "<<EOF\nEOF", "bad_patch"),
    "in another folder": (ABC, f"cd sub && apply_patch <<EOF\n{update(HUNK)}\nEOF", "bad_patch"),
    "delete, then add": (ABC, envelope("*** Delete File: f\n*** Add File: f\n+x\n"), {"f": "x\n"}),
    "with a file between": (
        "a\r\n",
        envelope("*** Delete File: f\n*** Add File: g\n+g\n*** Add File: ./f\n+x\n"),
        {"f": "x\r\n", "g": "g\n"},
    ),
    "add, then delete": (ABC, envelope("*** Add File: f\n+x\n*** Delete File: f\n"), "file_exists"),
}


@pytest.mark.parametrize(("before", "patch", "expected"), CASES.values(), ids=CASES)
def test_form(home, root, before, patch, expected):
    write_tree(root, {"f": before})
    agent = Agent(home, root, "apply_patch")
    done(agent.read("f"))
    result = agent.client.call("apply_patch", {"patch": patch})
    if isinstance(expected, str):
        refused(result, expected)
        expected = {"f": before}
    else:
        done(result)
    assert tree(root) == {name: text.encode() for name, text in expected.items()}


def test_a_bare_addition_is_told_where_it_went(home, root):
    write_tree(root, {"f": ABC})
    text = done(Agent(home, root, "apply_patch").apply("*** Update File: f\n@@\n+x\n")).text
    assert "appended to the end" in text


def test_delete_then_add_loses_nothing_unread_and_is_one_undo(home, root):
    write_tree(root, {"f": ABC})
    agent, body = Agent(home, root, "apply_patch"), "*** Delete File: f\n*** Add File: f\n+x\n"
    refused(agent.apply(body), "not_read")
    done(agent.read("f"))
    done(agent.apply(body))
    done(agent.undo("f"))
    assert tree(root) == {"f": ABC.encode()}


def test_edit_file_takes_an_envelope_for_its_own_file(home, root):
    write_tree(root, {"f": ABC, "g": ABC})
    agent = Agent(home, root)
    done(agent.read("f"))
    done(agent.read("g"))
    refused(agent.command("patch", "g", patch=update(HUNK)), "bad_patch")
    refused(agent.command("patch", "f", patch=update("*** Move to: h\n" + HUNK)), "bad_arguments")
    refused(agent.command("patch", "f", patch=envelope("*** Delete File: f\n")), "bad_arguments")
    done(agent.command("patch", "f", patch=update(HUNK)))
    assert tree(root) == {"f": b"a\nB\nc\n", "g": ABC.encode()}
