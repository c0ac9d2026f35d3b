"""Random and mutated patches only ever give a result or a refusal, from parser to journal record."""

import random
from collections import Counter

import pytest

from ropewalk.dialects.registry import DIALECTS
from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.resolve.resolution import resolve
from ropewalk.edits.seen.events import FileEvent, Viewed
from ropewalk.edits.seen.knowledge import Knowledge
from ropewalk.history.diff_text import diff_text
from ropewalk.history.record import record
from ropewalk.history.rollback import plan_rollback
from ropewalk_buffers import Snapshot, decode

FIVE = b"def f():\n    one\n\ntwo\ntwo\n"
TEXTS = [
    FIVE,
    FIVE[:-1],
    FIVE.replace(b"\n", b"\r\n"),
    b"\xef\xbb\xbf" + FIVE,
    b"",
    b"\n",
    b"two",
    b"one\r\ntwo\n\xff",
]
DIFF = "@@ -1,3 +1,3 @@\n def f():\n-    one\n+    1\n \n@@\n two\n-two\n\\ No newline at end of file\n+2\n"
SEEDS = {
    "hashline": [
        "[a.py#TAG]\nPUT 2.=3:\n+x\n+\nCUT $ @r\nPUT <1* @r\nMV 'b'\n",
        "*** Begin Patch\n[a.py#TAG]\nCUT 1*\nPUT >$\n[a.py#TAG]\nPUT $-1:\n+y\n*** End Patch\n",
        "[a.py#TAG]\nREM",
        "[a.py#TAG]\nPUT 0:\n+x\nCUT $",
    ],
    "edit_file": [
        DIFF,
        "--- a/a.py\n+++ b/a.py\n@@ -0,0 +1 @@\n+x\n",
        "@@\n-    one\n-\n+x\n",
        "@@\n-two\n-two\n",
    ],
    "apply_patch": [
        f'diff --git "a/a.py" "b/a.py"\nold mode 100644\nnew mode 100755\n--- a/a.py\n+++ b/a.py\n{DIFF}',
        "diff --git a/a.py b/b\nrename from a.py\nrename to b\n--- /dev/null\n+++ b/c\n@@ -0,0 +1 @@\n+c\n",
        "--- a/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-two\n@@ -5,0 +6 @@\n+x\n",
        "*** Begin Patch\n*** Update File: a.py\n*** Move to: b\n@@ def f():\n-    one\n@@\n-two\n+2\n"
        "*** End of File\n*** Add File: c\n+c\n*** Delete File: d\n*** End Patch",
    ],
}
PIECES = [
    *"\n\r\t \\+-@$*<>.:=#[]'\"019é\ufeff\0\u2028²",
    "9" * 5000,
    "\n\\ No newline\n",
    "\n@@\n",
    "\r\n",
]


def mutated(chance, seeds):
    rows = chance.choice(seeds).split("\n")
    for _ in range(chance.choice([0, 1, 1, 2, 4, 30])):
        at, row = chance.randrange(len(rows)), chance.choice(chance.choice(seeds).split("\n"))
        cut = chance.randint(0, len(rows[at]))
        damaged = rows[at][:cut] + chance.choice(PIECES) + rows[at][cut + chance.randint(0, 2) :]
        options = [[], [row], [row, rows[at]], [damaged], [rows[at][:cut]]]
        rows[at : at + 1] = chance.choice(options)
        rows = rows or [""]
    return "\n".join(rows)


def attempt(dialect, patch, data):
    text, file_format = decode(data)
    content = Content(Snapshot(text), file_format)
    rows = [(0, content.snapshot.rope.line_count)]
    memory = Knowledge().after([FileEvent("a.py", Viewed(content.snapshot, rows))])
    memory.tags.record(tag := memory.tags.reserve(content.snapshot), content.snapshot, rows)
    arguments = {"patch": patch.replace("TAG", tag)}
    if dialect == "edit_file":
        arguments |= {"command": "patch", "path": "a.py"}
    request = DIALECTS[dialect].edit.action(arguments)
    paths = {
        path for section in request.sections for path in (section.path, section.move_to) if path
    }
    files = {path: FileState(path, path, path, None, Knowledge(), exists=False) for path in paths}
    files |= {
        path: FileState(path, path, path, content, memory, exists=True) for path in ("a.py", "d")
    }
    for step in resolve(request, files, {}).steps:
        recorded = record(step)
        diff_text([recorded], str, as_stored=True)
        if isinstance(step, Rewrite):
            edited = FileState(*[step.path] * 3, step.after, Knowledge(), exists=True)
            undo = plan_rollback(step, {step.path: edited}).steps
            assert bytes((undo[0] if undo else step).after.snapshot.rope) == text


@pytest.mark.parametrize("dialect", SEEDS)
def test_a_patch_gives_a_result_or_a_refusal(dialect, scale):
    chance, outcomes = random.Random(4), Counter()
    for _ in range(scale(6000, 500_000)):
        patch, data = mutated(chance, SEEDS[dialect]), chance.choice(TEXTS)
        try:
            attempt(dialect, patch, data)
        except Refusal as refusal:
            outcomes[refusal.code] += 1
        except Exception as error:
            raise AssertionError(f"{patch[:500]!r} on {data!r}") from error
        else:
            outcomes["applied"] += 1
    print(f"\n{dialect}: {dict(outcomes.most_common())}")
    assert outcomes["applied"] > outcomes.total() / 50
