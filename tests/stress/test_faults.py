"""A commit is all or nothing, whichever of its system calls fails or is its last."""

import os
import random
import threading
import time
from itertools import count

import pytest

from tests.harness.agents import Agent, done, refused
from tests.harness.faulty_daemon import FaultyDaemon
from tests.harness.home import tree, write_tree

BEFORE = {
    "a.txt": b"one\nEND\n",
    "linked.txt": b"one\n" + b"filler\n" * 5 + b"END\n",
    "old.txt": b"old\n",
    "from.txt": b"END\n",
}
EDIT = "*** Update File: a.txt\n@@\n+two\n END\n"
EVERY_KIND = (
    f"{EDIT}*** Update File: linked.txt\n@@\n+zero\n one\n*** Add File: new/deep/b.txt\n+b\n"
    "*** Delete File: old.txt\n*** Update File: from.txt\n*** Move to: to/c.txt\n@@\n+c\n END\n"
)
AFTER = {
    EDIT: BEFORE | {"a.txt": b"one\ntwo\nEND\n"},
    EVERY_KIND: {
        "a.txt": b"one\ntwo\nEND\n",
        "linked.txt": b"zero\n" + BEFORE["linked.txt"],
        "new/deep/b.txt": b"b\n",
        "to/c.txt": b"c\nEND\n",
    },
}


def project(root, number):
    folder = root / str(number)
    write_tree(folder, BEFORE)
    os.link(folder / "linked.txt", root / f"link-{number}")
    return folder


def temporary_files(home):
    return list(home.path.rglob(".ropewalk-*"))


def assert_untouched(folder):
    assert tree(folder) == BEFORE
    assert not [path for path in folder.iterdir() if path.is_dir()]


@pytest.mark.parametrize("kind", ["full", "denied"])
@pytest.mark.parametrize("patch", AFTER, ids=["one file", "every kind of step"])
def test_a_failure_at_each_step(own_home, root, kind, patch):
    with FaultyDaemon(own_home) as daemon:
        for number in count(1):
            folder = project(root, number)
            agent = Agent(own_home, folder, "apply_patch")
            done(agent.read("a.txt"))
            daemon.arm(kind, number)
            result = agent.apply(patch)
            if not daemon.hit:
                break
            if result.code == "uncertain":  # the rollback met the full disk too; now there is room
                assert kind == "full"
                done(agent.read("a.txt"))
                assert tree(folder) in (BEFORE, AFTER[patch]), daemon.hit
            elif result.ok:
                assert tree(folder) == AFTER[patch], daemon.hit
            else:
                refused(result, "write_failed")
                assert_untouched(folder)
            assert not temporary_files(own_home), daemon.hit
    assert result.ok
    assert tree(folder) == AFTER[patch]
    assert number > 6
    print(f"\n{kind}: {number - 1} faults")


def test_no_work_of_a_failed_call_outlives_it(own_home, root):
    folder = project(root, 0)
    with FaultyDaemon(own_home) as daemon:
        agent = Agent(own_home, folder, "apply_patch")
        daemon.arm("denied", "mkdir", slow_fsync=0.2)
        refused(agent.apply(f"{EDIT}*** Add File: new/b.txt\n+b\n"), "write_failed")
        time.sleep(0.4)
        assert not (own_home.path / "fault.late").exists()


@pytest.mark.parametrize("path", [f"new/{'x' * 300}/a.txt", f"new/{'x' * 300}", "new/" + "é" * 200])
def test_a_name_that_is_too_long_leaves_nothing_pending(own_home, root, path):
    assert "too long" in refused(Agent(own_home, root).write(path, "a\n"), "write_failed")
    assert list(root.iterdir()) == []
    own_home.stop()
    assert own_home.json("log", cwd=root) == []  # a new daemon would try to recover it
    assert "pending" not in (own_home.path / "daemon.log").read_text()
    assert "rolled back" not in (own_home.path / "daemon.log").read_text()


def test_an_operation_that_cannot_be_recovered_is_not_retried_by_every_call(own_home, root):
    write_tree(root, {"a": "one\n", "b": "one\n", "other": "x\n"})
    patch = "".join(f"*** Update File: {name}\n@@\n-one\n+ONE\n" for name in "ab")
    with FaultyDaemon(own_home) as daemon:
        client = own_home.connect(root, "apply_patch")
        daemon.arm("kill", "rename", skip=1)
        pending = client.begin("apply_patch", {"patch": f"*** Begin Patch\n{patch}*** End Patch"})
        daemon.process.wait(20)
        pending.abandon()
    (root / "a").chmod(0o444)  # so it cannot be rolled back
    agent = Agent(own_home, root, "apply_patch")
    for _ in range(100):
        done(agent.read("other"))
    assert 0 < (own_home.path / "daemon.log").read_text().count("stays pending") < 10
    (root / "a").chmod(0o644)
    done(agent.apply("*** Update File: b\n@@\n-one\n+two\n"))
    assert tree(root) == {"a": b"one\n", "b": b"two\n", "other": b"x\n"}


def test_a_kill_at_each_step_lands_the_call_once(own_home, root, scale):
    for number in count(1, scale(5, 1, wine=11)):
        folder = project(root, number)
        with FaultyDaemon(own_home) as daemon:
            agent = Agent(own_home, folder, "apply_patch")
            done(agent.read("a.txt"))
            daemon.arm("kill", number)
            result = agent.apply(EVERY_KIND)  # starts a new daemon, and settles the call
            if result.ok:
                assert tree(folder) == AFTER[EVERY_KIND], daemon.hit
            else:  # a delete, by a session whose views are lost
                refused(result, "not_read")
                assert_untouched(folder)
            assert (root / f"link-{number}").read_bytes() == (folder / "linked.txt").read_bytes()
            assert not temporary_files(own_home), daemon.hit
            own_home.stop()
            if not daemon.hit:
                break
    assert number > 20
    print(f"\nkilled at steps up to {number - 1}")


def test_recovery_keeps_a_change_made_after_the_crash(own_home, root):
    files = {name: "one\n" + "".join(f"{n}\n" for n in range(9)) for name in "abc"}
    patch = "".join(f"*** Update File: {name}\n@@\n-one\n+ONE\n" for name in files)
    write_tree(root, files)
    with FaultyDaemon(own_home) as daemon:
        client = own_home.connect(root, "apply_patch")
        daemon.arm("kill", "rename", skip=1)
        pending = client.begin("apply_patch", {"patch": f"*** Begin Patch\n{patch}*** End Patch"})
        daemon.process.wait(20)
        pending.abandon()
    assert [(root / name).read_text()[:3] for name in "abc"] == ["ONE", "one", "one"]
    for name in "ab":
        with (root / name).open("a", newline="") as file:
            file.write("later\n")
    assert own_home.json("log", cwd=root) == []
    later = {name: text + "later\n" * (name != "c") for name, text in files.items()}
    assert tree(root) == {name: text.encode() for name, text in later.items()}


def test_a_write_from_outside_during_the_call_is_noticed(own_home, root):
    (root / "a.txt").write_text("one\nEND\n")
    with FaultyDaemon(own_home) as daemon:
        daemon.arm("write", "fsync", path=str(root / "a.txt"), text="ONE\nEND\n")
        done(Agent(own_home, root, "apply_patch").apply(EDIT))
    assert tree(root) == {"a.txt": b"ONE\ntwo\nEND\n"}


def test_kills_at_random_moments(own_home, root, scale):
    names, chance = [f"{number}.txt" for number in range(20)], random.Random(5)
    write_tree(root, dict.fromkeys(names, "END\n"))
    agent, expected, settled = Agent(own_home, root, "apply_patch"), dict.fromkeys(names, ""), 0
    calls = count()
    for kill in range(scale(6, 200, wine=2)):
        done(agent.read(names[0]))
        killer = threading.Thread(
            target=lambda: (time.sleep(chance.uniform(0, 0.06)), own_home.kill())
        )
        killer.start()
        while killer.is_alive():
            line, touched = f"call {next(calls)}\n", names if kill % 2 else names[:1]
            result = done(
                agent.apply("".join(f"*** Update File: {n}\n@@\n+{line} END\n" for n in touched))
            )
            settled += "just before the daemon restarted" in result.text
            expected |= {name: expected[name] + line for name in touched}
        done(agent.read(names[0]))
        assert tree(root) == {name: f"{text}END\n".encode() for name, text in expected.items()}
    print(f"\n{kill + 1} kills in {next(calls)} calls; {settled} were answered from the journal")
