"""Writes beside git, across mounts, and in folders with ACLs."""

import json
import os
import struct
import sys
import threading
from itertools import count

import pytest

from tests.harness.agents import Agent, done, refused
from tests.harness.faulty_daemon import FaultyDaemon
from tests.harness.git import commit_all, git
from tests.harness.home import tree, wait_until, write_tree
from tests.harness.mounts import daemon_with_mounts

FAULTY = [sys.executable, "-m", "tests.harness.faulty_daemon"]


def checkout(root, kind):
    write_tree(root, {"src/a.txt": "0\n", "src/linked.txt": "0\n"})
    commit_all(root)
    if kind == "worktree":
        git(root, "worktree", "add", "-q", root.parent / "tree")
        return root.parent / "tree"
    if kind == "submodule":
        write_tree(root.parent, {"outer/x": ""})
        commit_all(root.parent / "outer")
        git(root.parent / "outer", "submodule", "add", "-q", root, "inner")
        return root.parent / "outer/inner"
    return root


@pytest.mark.parametrize("kind", ["repository", "worktree", "submodule"])
@pytest.mark.parametrize("mounted", ["nothing", "parent", "checkout", "src"])
def test_git_never_sees_a_temporary_file(own_home, root, kind, mounted):
    folder = checkout(root, kind)
    os.link(folder / "src/linked.txt", root.parent / "link")
    point = {"parent": root.parent, "checkout": folder, "src": folder / "src"}.get(mounted)
    patch = "".join(f"*** Update File: src/{n}.txt\n@@\n-0\n+1\n" for n in ("a", "linked"))
    patch += "*** Add File: src/new.txt\n+new\n"
    with daemon_with_mounts(own_home, {point: point} if point else {}, FAULTY):
        fault = {"kind": "denied", "at": 0, "slow_fsync": 0.02}  # no fault, but a slow disk
        (own_home.path / "fault.json").write_text(json.dumps(fault))
        agent, seen = Agent(own_home, folder, "apply_patch"), set()
        writer = threading.Thread(target=agent.apply, args=[patch])
        writer.start()
        while writer.is_alive():
            seen.update(git(folder, "ls-files", "--others").split())  # with ignored files too
    assert seen <= {"src/new.txt"}
    assert tree(folder / "src") == {"a.txt": b"1\n", "linked.txt": b"1\n", "new.txt": b"new\n"}
    assert not [*root.parent.rglob(".ropewalk-*"), *own_home.path.rglob(".ropewalk-*")]


def test_git_commands_beside_a_working_agent(home, root):
    checkout(root, "repository")
    agent, stop, landed = Agent(home, root, "exact"), threading.Event(), []

    def work():
        while not stop.is_set():
            old, new = ("0", "1") if "0" in (root / "src/a.txt").read_text() else ("1", "0")
            landed.append(agent.replace("src/a.txt", old, new).ok)

    writer = threading.Thread(target=work)
    writer.start()
    try:
        wait_until(lambda: landed)
        for _ in range(40):
            git(root, "add", "-A")
            assert git(root, "ls-files").split() == ["src/a.txt", "src/linked.txt"]
            assert git(root, "clean", "-fdx") == ""
            assert "??" not in git(root, "status", "--porcelain")
    finally:
        stop.set()
        writer.join()
    assert all(landed)


def test_a_stash_during_a_write_takes_nothing_of_ours(own_home, root):
    checkout(root, "repository")
    write_tree(root, {"src/untracked": "x\n"})
    with FaultyDaemon(own_home) as daemon:
        client = own_home.connect(root, "exact")
        daemon.arm("denied", 0, slow_fsync=0.5)
        call = client.begin(
            "Edit", {"path": "src/a.txt", "edits": [{"oldText": "0", "newText": "1"}]}
        )
        wait_until(
            lambda: list(root.rglob(".ropewalk-*")) or list(own_home.path.rglob(".ropewalk-*"))
        )
        git(root, "stash", "-u")
        wait_until(lambda: own_home.json("log", cwd=root))
        call.abandon()
    assert git(root, "ls-tree", "-r", "--name-only", "stash^3").split() == ["src/untracked"]


def test_a_file_made_by_someone_else_during_a_create_in_place_stays(own_home, root):
    (root / ".git").mkdir()
    (root / "volume").mkdir()
    with daemon_with_mounts(own_home, {root / "volume": root / "volume"}, FAULTY):
        fault = {"kind": "write", "at": "fsync", "path": str(root / "volume/a"), "text": "one\n"}
        (own_home.path / "fault.json").write_text(json.dumps(fault))
        assert not Agent(own_home, root).write("volume/a", "one\ntwo\n").ok
    assert tree(root) == {"volume/a": b"one\n"}


def test_a_bind_mounted_file_is_rewritten_in_place(own_home, root):
    write_tree(root.parent, {"source": "old\n", "project/a": ""})
    with daemon_with_mounts(own_home, {root / "a": root.parent / "source"}):
        agent = Agent(own_home, root, "exact")
        done(agent.replace("a", "old", "newer"))
        assert tree(root.parent) == {"source": b"newer\n", "project/a": b""}
        done(agent.undo("a"))
    assert tree(root.parent) == {"source": b"old\n", "project/a": b""}


def test_a_file_whose_owner_is_unmapped_keeps_it(own_home, root):
    (root / "a").write_text("old\n")
    (root / "a").chmod(0o666)
    if os.geteuid() == 0:
        os.chown(root / "a", 1234, 5678)
    before = (root / "a").stat()
    with daemon_with_mounts(own_home, {}):
        done(Agent(own_home, root, "exact").replace("a", "old", "new"))
    after = (root / "a").stat()
    assert tree(root) == {"a": b"new\n"}
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, 0o100666)


MOVE = "*** Update File: a\n*** Move to: volume/d/b\n@@\n-old\n+new\n"


@pytest.mark.parametrize("in_repository", [False, True])
def test_a_move_across_mounts_and_its_undo(own_home, root, in_repository):
    write_tree(root, {"a": "old\n"})
    (root / "volume").mkdir()
    (root / "a").chmod(0o750)
    os.setxattr(root / "a", "user.note", b"kept")
    if in_repository:
        commit_all(root)
    with daemon_with_mounts(own_home, {root / "volume": root / "volume"}):
        agent = Agent(own_home, root, "apply_patch")
        done(agent.apply(MOVE))
        assert tree(root / "volume") == {"d/b": b"new\n"}
        assert not (root / "a").exists()
        assert (root / "volume/d/b").stat().st_mode & 0o777 == 0o750
        assert os.getxattr(root / "volume/d/b", "user.note") == b"kept"
        done(agent.undo("volume/d/b"))
    assert (root / "a").read_text() == "old\n"
    assert list((root / "volume").iterdir()) == []


def test_a_mounted_file_cannot_be_moved_away_and_leaves_no_copy(own_home, root):
    write_tree(root, {"a": "old\n", "volume/x": ""})
    with daemon_with_mounts(own_home, {root / name: root / name for name in ("a", "volume")}):
        refused(Agent(own_home, root, "apply_patch").apply(MOVE), "write_failed")
    assert tree(root) == {"a": b"old\n", "volume/x": b""}


def test_a_kill_at_each_step_of_a_move_across_mounts(own_home, root, scale):
    for number in count(2, scale(6, 1)):
        folder = root / str(number)
        write_tree(folder, {"a": "old\n", "volume/x": ""})
        (folder / ".git").mkdir()  # so that the copy has to be made in place
        binds = {folder / "volume": folder / "volume"}
        with daemon_with_mounts(own_home, binds, FAULTY) as process:
            (own_home.path / "fault.json").write_text(json.dumps({"kind": "kill", "at": number}))
            client = own_home.connect(folder, "apply_patch")
            call = client.begin("apply_patch", {"patch": f"*** Begin Patch\n{MOVE}*** End Patch"})
            hit = own_home.path / "fault.hit"
            wait_until(lambda: hit.exists() or call.connection.has_whole_reply())  # noqa: B023
            if killed := hit.exists():
                process.wait(20)
                hit.unlink()
            call.abandon()
        own_home.json("log", cwd=folder)
        own_home.stop()
        before, after = {"a": b"old\n"}, {"volume/d/b": b"new\n"}
        assert tree(folder) in [{"volume/x": b""} | state for state in (before, after)], number
        assert not list(own_home.path.rglob(".ropewalk-*"))
        if not killed:
            break
    assert number > 15


def test_the_settings_ask_for_a_rewrite_in_place(own_home, root):
    write_tree(root, {"conf/app.ini": "old\n", "other": "old\n"})
    agent = Agent(own_home, root, "exact")
    done(agent.read("other"))
    (own_home.path / "settings.toml").write_text(f'in_place = ["{root}/conf"]\n')
    with (root / "conf/app.ini").open() as mounted, (root / "other").open() as other:
        done(agent.replace("conf/app.ini", "old", "new"))
        done(agent.replace("other", "old", "new"))
        assert (mounted.read(), other.read()) == ("new\n", "old\n")


def test_the_pending_record_is_in_the_database_before_a_rewrite_in_place(own_home, root):
    """A record reaches the journal's main file only by a checkpoint, which syncs it."""
    (root / "unusual-name").write_text("old\n")
    os.link(root / "unusual-name", root / "link")
    with FaultyDaemon(own_home) as daemon:
        client = own_home.connect(root, "apply_patch")
        daemon.arm("kill", "ftruncate")
        patch = "*** Begin Patch\n*** Update File: unusual-name\n@@\n-old\n+n\n*** End Patch"
        call = client.begin("apply_patch", {"patch": patch})
        daemon.process.wait(20)
        call.abandon()
    assert b"unusual-name" in (own_home.path / "journal.sqlite").read_bytes()
    assert own_home.json("log", cwd=root) == []
    assert tree(root) == {"unusual-name": b"old\n", "link": b"old\n"}


def acl(user):
    """The kernel's form of u::rw, u:USER:rw, g::r, m::rw, o::-."""
    entries = [(1, 6, -1), (2, 6, user), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def permissions(file):
    status = file.stat()
    return status.st_mode, status.st_gid, {n: os.getxattr(file, n) for n in os.listxattr(file)}


@pytest.mark.parametrize("staged", ["at home", "beside the file"])
def test_a_default_acl_reaches_new_files_and_no_edited_one(own_home, root, staged):
    write_tree(root, {"plain": "old\n", "own": "old\n"})
    (root / "plain").chmod(0o640)
    os.setxattr(root / "own", "system.posix_acl_access", acl(os.getuid()))
    os.setxattr(root, "system.posix_acl_default", acl(os.getuid()))
    os.close(os.open(root / "by the kernel", os.O_CREAT, 0o644))
    before = {name: permissions(root / name) for name in ("plain", "own")}
    with daemon_with_mounts(own_home, {} if staged == "at home" else {root: root}):
        agent = Agent(own_home, root, "exact")
        for name in before:
            done(agent.replace(name, "old", "new"))
        done(agent.write("new", "x\n"))
    assert {name: permissions(root / name) for name in before} == before
    assert permissions(root / "new") == permissions(root / "by the kernel")
