"""The daemon's rules for files that an editor has open."""

import subprocess

import pytest

from tests.harness.agents import Agent, done, refused, viewer
from tests.harness.home import tree, wait_until
from tests.harness.lsp import PlainEditor, PluginEditor

TEXT = "one\ntwo\nthree\n"


@pytest.fixture
def file(root):
    (root / "a.txt").write_text(TEXT)
    return root / "a.txt"


@pytest.fixture
def agent(home, root):
    return Agent(home, root, "legacy")


@pytest.fixture
def editor(home, file):
    with PluginEditor(home) as plugin:
        plugin.load(file)
        yield plugin
        plugin.request("shutdown")


def edits_sent(editor):
    return sum(message["method"] == "workspace/applyEdit" for message in editor.received)


def test_a_saved_buffer_is_saved_again_and_an_unsaved_one_is_not(agent, editor, file):
    assert done(agent.replace(file, "one", "1")).files[0].on_disk
    editor.type(file, "three", "typed ")
    assert not done(agent.replace(file, "two", "2")).files[0].on_disk
    assert (editor.text(file), file.read_text()) == ("1\n2\ntyped three\n", "1\ntwo\nthree\n")
    assert edits_sent(editor) == 2


def test_an_unsaved_buffer_must_be_read_before_a_positional_edit(agent, editor, file):
    editor.type(file, "one", "typed\n")
    refused(agent.replace_lines(file, 1, 1, "x"), "not_read")
    done(agent.read(file))
    done(agent.replace_lines(file, 1, 1, "x"))
    assert editor.text(file) == "x\n" + TEXT


def test_the_disk_wins_under_a_saved_buffer_and_a_conflict_is_refused(agent, editor, file):
    file.write_text(TEXT + "four\n")
    assert "4\tfour" in done(agent.read(file)).text
    done(agent.replace(file, "four", "4"))
    assert editor.text(file) == file.read_text() == TEXT + "4\n"
    editor.type(file, "one", "typed ")
    file.write_text("from outside\n")
    assert "Plugin and has also changed on disk" in refused(
        agent.replace(file, "two", "2"), "editor_conflict"
    )


def test_a_buffer_that_cannot_be_saved_faithfully_is_edited_on_disk(agent, editor, file):
    editor.state["canSave"] = False
    editor.load(file)
    done(agent.replace(file, "one", "1"))
    assert (editor.text(file), edits_sent(editor)) == (file.read_text(), 0)
    file.write_bytes(b"caf\xe9\n")
    editor.load(file, unsaved="caf\ufffd typed\n")
    refused(agent.replace(file, "typed", "x"), "editor_lossy")


def test_unsaved_work_is_not_deleted_or_moved(home, root, editor, file):
    agent = Agent(home, root, "apply_patch")
    editor.type(file, "one", "typed ")
    for patch in ("*** Delete File: a.txt\n", "*** Update File: a.txt\n*** Move to: b.txt\n"):
        refused(agent.apply(patch), "unsaved_buffer")
    editor.save(file.as_uri())
    done(agent.apply("*** Update File: a.txt\n*** Move to: b.txt\n@@\n-two\n"))
    assert tree(root) == {"b.txt": b"typed one\nthree\n"}
    follows = [
        message["params"] for message in editor.received if message["method"] == "ropewalk/follow"
    ]
    assert follows == [{"uri": file.as_uri(), "newUri": (root / "b.txt").as_uri()}]


def test_two_editors(home, agent, editor, file):
    with PluginEditor(home, "Second") as second:
        second.load(file)
        done(agent.replace(file, "one", "1"))
        assert editor.text(file) == second.text(file) == file.read_text() == "1\ntwo\nthree\n"
        second.type(file, "two", "b ")
        done(agent.replace(file, "three", "3"))
        assert (second.text(file), editor.text(file)) == ("1\nb two\n3\n", file.read_text())
        editor.type(file, "two", "a ")
        text = refused(agent.replace(file, "1", "x"), "editor_conflict")
        assert "Plugin" in text
        assert "Second" in text
        second.request("shutdown")


def test_an_unconfirmed_edit_is_uncertain_and_the_other_files_stay(home, root, editor, file):
    (root / "b.txt").write_text("b\n")
    editor.ignoring.add("workspace/applyEdit")
    patch = "*** Update File: b.txt\n@@\n-b\n*** Update File: a.txt\n@@\n-two\n"
    assert "2\ttwo" in refused(Agent(home, root, "apply_patch").apply(patch), "uncertain")
    assert tree(root) == {"a.txt": TEXT.encode(), "b.txt": b"b\n"}


def test_a_buffer_is_rolled_back_if_a_later_one_refuses(home, root, editor, file):
    class Refusing(PluginEditor):
        def apply(self, edit):
            editor.type(file, "three", "typed ")
            return False

    (root / "b.txt").write_text("b\n")
    with Refusing(home) as second:
        second.load(root / "b.txt")
        refused(
            Agent(home, root, "apply_patch").apply(
                "*** Update File: a.txt\n@@\n-one\n+1\n*** Update File: b.txt\n@@\n-b\n"
            ),
            "busy",
        )
    assert editor.text(file) == TEXT.replace("three", "typed " * edits_sent(second) + "three")
    assert tree(root) == {"a.txt": TEXT.encode(), "b.txt": b"b\n"}


def test_a_buffer_that_a_rollback_restores_is_saved_again(home, root, file):
    class Disturbing(PluginEditor):
        def apply(self, edit):
            (root / "b.txt").write_text("theirs\n")
            return super().apply(edit)

    (root / "b.txt").write_text("b\n")
    with Disturbing(home) as editor:
        editor.load(file)
        patch = "*** Update File: a.txt\n@@\n-one\n*** Update File: b.txt\n@@\n-b\n"
        refused(Agent(home, root, "apply_patch").apply(patch), "not_found")
        assert (editor.text(file), editor.dirty) == (TEXT, set())


def test_a_text_edit_does_not_open_unsaved_typing_to_edits_by_number(agent, editor, file):
    editor.type(file, "one", "typed\n" + "more\n" * 5)
    done(agent.replace(file, "three", "3"))
    assert not agent.replace_lines(file, 1, 1, "x").ok
    assert editor.text(file).startswith("typed\n")


def test_a_discarded_undo_leaves_its_edit_in_force(home, root, agent, editor, file):
    done(agent.replace(file, "one", "BAD"))
    editor.type(file, "three", "typed ")
    done(agent.undo(file))
    editor.discard(file)
    assert "+BAD" in home.run("diff", cwd=root).stdout
    assert "were discarded" in done(agent.undo(file)).text
    assert file.read_text() == TEXT


def test_the_undo_of_a_discarded_deletion_writes_nothing(agent, editor, file):
    editor.type(file, "two", "typed\n")
    done(agent.replace(file, "typed\n", ""))
    editor.discard(file)
    refused(agent.undo(file), "nothing_to_undo")


def test_typing_after_a_plain_clients_own_reload_is_no_conflict(home, agent, file):
    with PlainEditor(home) as editor:
        editor.load(file)
        file.write_text("zero\n" + TEXT)
        editor.type(file, "one", "zero\n")
        editor.type(file, "two", "typed ")
        done(agent.replace(file, "three", "3"))


def test_a_late_did_save_does_not_hide_typing(home, agent, file):
    with PlainEditor(home) as editor:
        editor.load(file)
        editor.type(file, "one", "saved ")
        file.write_text(editor.text(file))
        editor.type(file, "two", "unsaved ")
        editor.notify("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}})
        editor.settle()
        done(agent.replace(file, "three", "3"))
        assert editor.text(file) == "saved one\nunsaved two\n3\n"


def test_a_buffer_that_cannot_be_followed_is_not_edited(home, agent, file):
    with PlainEditor(home, {"initializationOptions": []}) as editor:
        editor.load(file)
        editor.notify(
            "textDocument/didChange",
            {"textDocument": {"uri": file.as_uri()}, "contentChanges": [{"text": 1}]},
        )
        editor.settle()
        refused(agent.replace(file, "one", "1"), "editor_lossy")
        editor.open(file.as_uri(), "\ufeff" + TEXT + "typed")
        editor.settle()
        done(agent.read(file))
        refused(agent.replace_lines(file, 1, 1, "1"), "unsaved_buffer")


def test_a_stalled_editor_stops_edits_but_not_reads(agent, editor, file):
    editor.ignoring.add("ropewalk/sync")
    refused(agent.replace(file, "one", "1"), "editor_busy")
    assert "not answering" in done(agent.read(file)).text
    assert edits_sent(editor) == 0


def test_a_session_is_told_when_its_unsaved_edits_are_discarded(home, root, agent, editor, file):
    editor.type(file, "one", "typed ")
    done(agent.replace(file, "two", "2"))
    editor.save(file.as_uri())
    editor.type(file, "one", "more ")
    done(agent.replace(file, "three", "3"))
    editor.discard(file)
    assert "were discarded" in done(agent.read(file)).text
    assert "were discarded" not in done(agent.read(file)).text
    assert [entry["status"] for entry in home.json("log", cwd=root)] == ["discarded", "done"]
    done(agent.undo(file))
    assert file.read_text() == "typed " + TEXT


def test_unsaved_edits_that_an_editor_restores_are_in_force_again(home, root, agent, editor, file):
    editor.type(file, "one", "typed ")
    done(agent.replace(file, "two", "2"))
    kept = editor.text(file)
    editor.discard(file)
    editor.load(file, unsaved=kept)
    assert "discarded" not in done(agent.read(file)).text
    assert [entry["status"] for entry in home.json("log", cwd=root)] == ["done"]
    done(agent.undo(file))
    assert editor.text(file) == "typed " + TEXT


def test_a_save_that_is_not_reported_yet_is_no_conflict(home, agent, file):
    class SlowToTell(PluginEditor):
        def receive(self, message):
            if message["method"] == "ropewalk/sync" and message["method"] in str(self.received):
                self.save(file.as_uri())
            super().receive(message)

    with SlowToTell(home) as editor:
        editor.load(file, unsaved="typed " + TEXT)
        file.write_text("")
        done(agent.replace(file, "two", "2"))
    assert file.read_text() == "typed one\n2\nthree\n"


@pytest.mark.parametrize("then", ["reconnects", "exits", "is not reaped"])
def test_unsaved_work_is_guarded_across_a_restart(own_home, root, file, then):
    agent = Agent(own_home, root, "exact")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        with PluginEditor(own_home, processId=process.pid) as editor:
            editor.load(file, unsaved="typed\n" + TEXT)
            done(agent.replace(file, "one", "1"))
            own_home.kill()
        assert str(process.pid) in refused(agent.replace(file, "two", "2"), "editor_disconnected")
        if then == "reconnects":
            with PluginEditor(own_home, processId=process.pid) as again:
                again.load(file, unsaved=editor.text(file))
                done(agent.undo(file))
                assert again.text(file) == "typed\n" + TEXT
            return
        process.stdin.close()
        if then == "exits":
            process.wait()
        assert "were discarded" in wait_until(
            lambda: (r := agent.replace(file, "two", "2")).ok and r.text
        )
    assert file.read_text() == "one\n2\nthree\n"


def test_a_crash_between_a_buffer_and_the_disk_is_rolled_back_in_both(own_home, root, file):
    class Crashing(PluginEditor):
        def apply(self, edit):
            own_home.kill()
            return super().apply(edit)

    (root / "b.txt").write_text("b\n")
    with Crashing(own_home) as editor:
        editor.load(file, unsaved="typed\n" + TEXT)
        patch = "*** Update File: a.txt\n@@\n-two\n+2\n*** Update File: b.txt\n@@\n-b\n"
        refused(Agent(own_home, root, "apply_patch").apply(patch), "uncertain")
    with PluginEditor(own_home) as again:
        again.load(file, unsaved=editor.text(file))
        assert "2" in editor.text(file)
        again.notify("ropewalk/ready", {})
        wait_until(lambda: again.text(file) == "typed\n" + TEXT)
    assert tree(root) == {"a.txt": TEXT.encode(), "b.txt": b"b\n"}


def test_a_client_without_the_plugin(home, agent, file):
    with PlainEditor(home) as editor:
        editor.load(file)
        assert "cannot be asked to save" in done(agent.replace(file, "one", "1")).text
        assert (editor.text(file), file.read_text()) == ("1\ntwo\nthree\n", TEXT)


def test_a_client_that_cannot_take_versioned_edits(home, agent, file):
    with PlainEditor(home, {"capabilities": {}}) as editor:
        editor.load(file)
        done(agent.replace(file, "one", "1"))
        done(agent.replace(file, "two", "2"))
        assert (file.read_text(), edits_sent(editor)) == ("1\n2\nthree\n", 0)
        editor.load(file)
        editor.type(file, "three", "typed ")
        refused(agent.replace(file, "three", "3"), "unsaved_buffer")


def test_saves_that_overlap_each_other_and_typing_are_no_conflict(home, root):
    (file := root / "a.txt").write_text("#end\n")
    with PluginEditor(home) as editor:
        editor.load(file)
        editor.type(file, "#end", "1")
        editor.type(file, "#end", "2")
        for saved, typed_next in (("1#end\n", "3"), ("12#end\n", "4")):
            file.write_text(saved)
            editor.notify("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}})
            editor.type(file, "#end", typed_next)
        done(viewer(home, file).replace("a.txt", "#end", "#END"))
        assert editor.text(file) == "1234#END\n"
