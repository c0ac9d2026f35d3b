"""Changes on disk under unsaved work, and unsaved work that leaves and comes back."""

import sqlite3
from contextlib import closing

import pytest

from ropewalk_buffers import Change, Splice
from tests.harness.agents import Agent, done, refused, rewrite
from tests.harness.history import listed
from tests.harness.home import wait_until
from tests.harness.lsp import PluginEditor, RestoringEditor
from tests.harness.patched_daemon import patch_daemons

TEXT = "".join(f"line {number}\n" for number in range(1, 21)) + "RETRIES = 3\n"
TYPED = TEXT.replace("line 2\n", "typed line 2\n")


@pytest.fixture
def file(root):
    (root / "a.txt").write_text(TEXT)
    return root / "a.txt"


@pytest.fixture
def agent(home, root):
    return Agent(home, root, "legacy", agent="robin")


@pytest.fixture
def editor(home, file):
    with RestoringEditor(home) as plugin:
        plugin.load(file)
        plugin.type(file, "line 2\n", "typed ")
        yield plugin


def outcomes(editor):
    return [params["outcome"] for params in editor.sent("ropewalk/diskChanged")]


def holds_disk(editor, file):
    return editor.request("ropewalk/willSave", {"uri": file.as_uri()})["result"]["holdsDisk"]


def hunks(editor, file):
    found = listed(editor, file.parent)[file.name]["hunks"]
    return [(hunk["agent"], hunk["before"], hunk["changedBy"]) for hunk in found]


def test_a_formatter_run_is_merged_unasked_in_one_edit(editor, file):
    file.write_text(TEXT.replace("line 1\n", "").replace("line 3\n", "LINE 3\n"))
    wait_until(lambda: outcomes(editor) == ["merged"])
    assert editor.text(file) == TYPED.replace("line 1\n", "").replace("line 3\n", "LINE 3\n")
    assert len(editor.sent("workspace/applyEdit")) == 1
    assert holds_disk(editor, file) is True
    assert "typed" not in file.read_text()


@pytest.mark.parametrize("next_step", ["view", "edit", "revert", "save"])
def test_nobody_is_blocked_right_after_a_formatter_run(agent, editor, file, next_step):
    done(agent.replace(file, "= 3", "= 5"))
    rewrite(file, "line 9", "nine")
    if next_step == "view":
        assert "nine" in done(agent.read(file)).text
    elif next_step == "edit":
        done(agent.replace(file, "nine\n", "nine\n\n"))
    elif next_step == "revert":
        assert editor.request("ropewalk/revert", {"uri": file.as_uri()})["result"]["ok"]
    else:
        assert holds_disk(editor, file) is True
    retries = "= 3" if next_step == "revert" else "= 5"
    expected = TYPED.replace("line 9", "nine").replace("= 3", retries)
    assert editor.text(file).replace("\n\n", "\n") == expected


@pytest.mark.parametrize("choice", ["saves", "reloads", "gives way"])
def test_an_overlap_is_told_to_both_and_ends_with_the_persons_choice(agent, editor, file, choice):
    done(agent.replace(file, "= 3", "= 5"))
    rewrite(file, "line 2\n", "two\n")
    wait_until(lambda: outcomes(editor) == ["conflict"])
    assert "at line 2" in editor.sent("ropewalk/diskChanged")[0]["text"]
    assert holds_disk(editor, file) is False
    (file.parent / "b.txt").write_text("b\n")
    assert "conflict with unsaved work" in done(agent.read("b.txt")).text
    assert "at line 2" in refused(agent.replace(file, "line 9", "9"), "editor_conflict")
    assert editor.text(file) == TYPED.replace("= 3", "= 5")
    if choice == "saves":
        editor.save(file.as_uri())
    elif choice == "reloads":
        editor.reload(file.as_uri())
    else:
        editor.type(file, "line 2\n", "", replacing="typed ")
    wait_until(lambda: "resolved" in outcomes(editor))
    notice = "over changes on disk" if choice == "saves" else "is over"
    wait_until(lambda: notice in done(agent.read("b.txt")).text)
    done(agent.replace(file, "line 9", "9"))
    assert ("two\n" in editor.text(file)) == (choice != "saves")


@pytest.mark.parametrize("how", ["shutdown", "drop"])
@pytest.mark.parametrize("restarts", [False, True])
def test_an_edit_made_while_the_window_is_away_is_merged(own_home, root, file, how, restarts):
    agent = Agent(own_home, root, "legacy", agent="robin")
    with RestoringEditor(own_home) as editor:
        editor.load(file)
        editor.type(file, "line 2\n", "typed ")
        editor.leave(politely=how == "shutdown")
    rewrite(file, "line 9", "nine")
    done(agent.replace(file, "= 3", "= 5"))
    if restarts:
        own_home.kill()
    with RestoringEditor(own_home) as again:
        again.load(file, unsaved=TYPED)
        wait_until(lambda: outcomes(again) == ["merged"])
        assert again.text(file) == TYPED.replace("line 9", "nine").replace("= 3", "= 5")
        assert hunks(again, file) == [("robin", "RETRIES = 3\n", None)]
        done(agent.undo(file))
        assert again.text(file) == TYPED.replace("line 9", "nine")


def test_the_base_outlives_a_daemon_that_is_killed_under_the_editor(own_home, file):
    with RestoringEditor(own_home) as editor:
        editor.load(file)
        editor.type(file, "line 2\n", "typed ")
        rewrite(file, "line 8", "eight")
        wait_until(lambda: outcomes(editor) == ["merged"])
        own_home.kill()
    rewrite(file, "eight", "8")
    with RestoringEditor(own_home) as again:
        again.load(file, unsaved=editor.text(file))
        wait_until(lambda: again.text(file) == TYPED.replace("line 8", "8"))


def test_an_agents_edits_on_both_sides_stay_its_own(home, agent, editor, file):
    for number in range(30):
        done(agent.replace(file, "RETRIES", f"early {number}\nRETRIES"))
    editor.type(file, "line 5\n", "more ")
    kept = editor.text(file)
    editor.leave()
    told = done(agent.read(file)).text
    assert "was closed with unsaved edits of yours" in told and "discarded" not in told
    for number in range(30):
        done(agent.replace(file, "RETRIES", f"late {number}\nRETRIES"))
    late = "".join(f"late {number}\n" for number in range(30))
    with RestoringEditor(home) as again:
        again.load(file, unsaved=kept)
        listed(again, file.parent)
        assert "restored your unsaved edits" in done(agent.read(file)).text
        assert again.text(file) == kept.replace("RETRIES", late + "RETRIES")
        assert {entry["status"] for entry in home.json("log", cwd=file.parent)} == {"done"}
        assert again.request("ropewalk/revert", {"uri": file.as_uri()})["result"]["ok"]
        assert again.text(file) == TYPED.replace("line 5\n", "more line 5\n")


@pytest.mark.parametrize("backup", ["older", "older and typed in", "none", "shown late"])
def test_what_the_editors_backup_lacks_is_put_back(home, agent, editor, file, backup):
    editor.type(file, "line 2\n", "on ")
    done(agent.replace(file, "line 7", "seven"))
    expected = editor.text(file).replace("= 3", "= 5")
    editor.leave()
    done(agent.replace(file, "= 3", "= 5"))
    with RestoringEditor(home) as again:
        if backup == "older":
            again.load(file, unsaved=TYPED)
        elif backup == "older and typed in":
            again.load(file, unsaved="top\n" + TEXT)
            expected = "top\n" + expected
        else:
            again.load(file)
        if backup == "shown late":
            again.type(file, "", TYPED, replacing=file.read_text())
        wait_until(lambda: again.text(file) == expected)
        wait_until(lambda: outcomes(again))
        assert [hunk[1] for hunk in hunks(again, file)] == ["line 7\n", "RETRIES = 3\n"]


def test_work_that_may_have_no_backup_is_offered_to_the_next_window(home, editor, file):
    def is_offered(plugin):
        plugin.notify("ropewalk/ready", {})
        holds_disk(plugin, file)  # a round trip
        return {"uri": file.as_uri()} in plugin.sent("ropewalk/offerDraft")

    with RestoringEditor(home) as beside:
        assert not is_offered(beside)
    editor.leave()
    with PluginEditor(home, "Another editor") as other:
        assert not is_offered(other)
    with RestoringEditor(home) as again:
        assert is_offered(again)


def test_a_window_that_is_lost_hands_its_work_to_one_that_has_just_come(home, editor, file):
    with RestoringEditor(home) as again:
        again.notify("ropewalk/ready", {})
        again.settle()
        editor.notify("ropewalk/windowLost", {})
        editor.leave()
        wait_until(lambda: {"uri": file.as_uri()} in again.sent("ropewalk/offerDraft"))
        again.load(file)
        wait_until(lambda: again.text(file) == TYPED)


def test_an_edit_that_is_saved_over_before_the_plugin_starts_comes_back(home, agent, editor, file):
    editor.leave()
    done(agent.replace(file, "= 3", "= 5"))
    file.write_text(TYPED)
    with RestoringEditor(home) as again:
        again.load(file)
        wait_until(lambda: again.sent("ropewalk/offerSave"))
        assert again.text(file) == TYPED.replace("= 3", "= 5")
        assert hunks(again, file) == [("robin", "RETRIES = 3\n", None)]


def test_text_that_the_person_discarded_does_not_come_back(home, agent, editor, file):
    editor.reload(file.as_uri())
    editor.leave()
    with RestoringEditor(home) as again:
        again.load(file)
        again.type(file, "line 9", "new ")
        assert "typed" not in done(agent.read(file)).text


@pytest.mark.parametrize("known_from", ["the plugin", "a clean report", "history"])
def test_a_buffer_that_was_loaded_before_the_disk_changed(home, agent, file, known_from):
    if known_from == "history":
        done(agent.replace(file, "= 3", "= 5"))
    else:
        rewrite(file, "= 3", "= 5")
    with RestoringEditor(home) as editor:
        uri = file.as_uri()
        editor.open(uri, TEXT if known_from == "a clean report" else TYPED)
        if known_from == "the plugin":
            state = {**editor.state, "dirty": True}
            editor.notify("ropewalk/bufferState", {"uri": uri, "state": state, "base": TEXT})
        else:
            editor.report(uri, dirty=known_from == "history")
        if known_from == "a clean report":
            editor.type(file, "line 2\n", "typed ")
        editor.settle()
        done(agent.replace(file, "line 9", "nine"))
        assert editor.text(file) == TYPED.replace("line 9", "nine").replace("= 3", "= 5")


def test_a_file_that_the_editor_converts_is_never_merged_into_its_buffer(home, agent, file):
    with RestoringEditor(home) as editor:
        editor.open(file.as_uri(), "the text, decrypted\n")
        editor.report(file.as_uri(), dirty=False)
        editor.type(file, "the", "typed\n")
        assert holds_disk(editor, file) is None
        assert (editor.text(file), outcomes(editor)) == ("typed\nthe text, decrypted\n", [])


def test_a_save_that_is_reported_late_is_no_change_by_others(agent, editor, file):
    file.write_text(editor.text(file))
    editor.type(file, "line 2\n", "", replacing="typed ")
    editor.notify("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}})
    editor.report(file.as_uri(), dirty=True)
    assert "typed" not in done(agent.read(file)).text
    assert editor.text(file) == TEXT


@pytest.mark.parametrize(
    ("encoding", "ending", "bom"), [("latin-1", "\n", b""), ("utf-16-le", "\r\n", b"\xff\xfe")]
)
def test_other_encodings_and_endings_merge_alike(home, file, encoding, ending, bom):
    text = f"café{ending}b{ending}c"
    file.write_bytes(bom + text.encode(encoding))
    with RestoringEditor(home) as editor:
        editor.state["encoding"] = encoding
        editor.open(file.as_uri(), text)
        editor.report(file.as_uri(), dirty=False)
        editor.type(file, "café", "typed ")
        file.write_bytes(bom + f"{text}é".encode(encoding))
        wait_until(lambda: editor.text(file) == f"typed {text}é")


def test_no_text_of_a_secret_file_is_kept(own_home, root):
    (root / ".env").write_text("KEY=1\n\nOTHER=2\n")
    with RestoringEditor(own_home) as editor:
        editor.load(root / ".env")
        editor.type(root / ".env", "KEY", "MY_")
        editor.leave()
    own_home.stop()
    with closing(sqlite3.connect(own_home.path / "journal.sqlite")) as journal:
        assert journal.execute("SELECT count(*) FROM drafts").fetchone() == (0,)


@pytest.mark.parametrize("order", ["closes first", "opens first"])
@pytest.mark.parametrize("how", ["renamed", "saved"])
def test_the_agent_is_told_the_new_name(agent, editor, file, how, order):
    done(agent.replace(file, "= 3", "= 5"))
    text, new = editor.text(file), file.with_name("new.txt")
    if how == "renamed":
        file.rename(new)
    else:
        new.write_text(text.replace("line 9", "formatted"))
    steps = [
        lambda: editor.discard(file),
        lambda: editor.load(new, unsaved=text if how == "renamed" else None),
    ]
    for step in steps if order == "closes first" else steps[::-1]:
        step()
    told = done(agent.read(new)).text
    assert f"The person {how} {file} {'to' if how == 'renamed' else 'as'} {new}" in told
    assert "discarded" not in told and "RETRIES = 5" in told


def test_the_new_name_is_told_whoever_finds_the_file_first(home, agent, editor, file):
    """Each request that waits for the new buffer goes on to look for the file."""
    onlookers = [home.connect(file.parent) for _ in range(6)]
    for turn in range(3, 63):
        done(agent.replace(file, f"= {turn}", f"= {turn + 1}"))
        text, old, file = editor.text(file), file, file.rename(file.with_name(f"{turn}.txt"))
        editor.discard(old)
        editor.settle()
        looks = [each.begin("no such tool") for each in onlookers]
        editor.load(file, unsaved=text)
        for look in looks:
            look.result()
        assert f"renamed {old} to {file}" in done(agent.read(file)).text


@pytest.mark.parametrize("slow_to", ["rename", "open"])
def test_the_new_name_is_told_also_if_the_editor_is_slow(agent, editor, file, slow_to):
    done(agent.replace(file, "= 3", "= 5"))
    text, new = editor.text(file), file.with_name("new.txt")
    editor.discard(file)
    if slow_to == "rename":
        listed(editor, file.parent)  # which gives up waiting for the new buffer
    file.rename(new)
    listed(editor, file.parent)
    editor.load(new, unsaved=text)
    told = done(agent.read(new)).text
    assert f"{file} was renamed to {new}" in told and "discarded" not in told


def test_a_save_is_offered_when_an_edit_stays_unsaved(agent, editor, file):
    assert "offered a one-key save" in done(agent.replace(file, "= 3", "= 5")).text
    editor.save(file.as_uri())
    assert "offered" not in done(agent.replace(file, "= 5", "= 6")).text
    assert editor.sent("ropewalk/offerSave") == [{"uri": file.as_uri()}]


CAFE = TEXT + "café\n"


@pytest.mark.parametrize(
    ("encoding", "before", "after", "cause"),
    [
        ("utf-8", CAFE.encode(), CAFE.encode("utf-8-sig"), "encoding"),
        ("utf-8", CAFE.encode("utf-8-sig"), CAFE.replace("3", "5").encode(), "encoding"),
        ("utf-8", CAFE.encode("utf-8-sig"), CAFE.encode("utf-16"), "encoding"),
        ("latin-1", CAFE.encode("latin-1"), CAFE.encode(), "encoding"),
        ("utf-8", CAFE.encode(), b"\0\1\2" * 9, "cannot be read as text"),
        ("utf-8", CAFE.encode(), b"", "empty"),
    ],
    ids=["gains a BOM", "loses it", "to UTF-16", "to UTF-8", "binary", "emptied"],
)
def test_a_change_that_is_no_matter_of_lines_is_a_conflict(
    home, agent, file, encoding, before, after, cause
):
    file.write_bytes(before)
    with RestoringEditor(home) as editor:
        editor.state["encoding"] = encoding
        editor.open(file.as_uri(), CAFE)
        editor.report(file.as_uri(), dirty=False)
        editor.type(file, "café", "typed\n")
        done(agent.replace(file, "line 9", "nine"))
        unsaved = editor.text(file)
        file.write_bytes(after)
        wait_until(lambda: outcomes(editor))
        assert (outcomes(editor), editor.text(file)) == (["conflict"], unsaved)
        assert cause in editor.sent("ropewalk/diskChanged")[0]["text"]
        assert holds_disk(editor, file) is False
        assert not agent.replace(file, "nine", "9").ok
        file.write_bytes(before.replace(b"line 4", b"four"))
        wait_until(lambda: outcomes(editor) == ["conflict", "resolved", "merged"])
        assert editor.text(file) == unsaved.replace("line 4", "four")


def test_a_save_over_a_file_that_we_cannot_read_keeps_the_editors_warning(home, file):
    file.write_bytes(b"\0\1\2" * 9)
    with RestoringEditor(home) as editor:
        editor.load(file)
        editor.type(file, "\0\1\2" * 9, "typed")
        file.write_bytes(b"\0\1\3" * 9)
        assert holds_disk(editor, file) is None


@pytest.mark.parametrize("end", ["comes back", "is closed"])
def test_a_conflict_that_ends_without_a_save_is_called_over(agent, editor, file, end):
    done(agent.replace(file, "= 3", "= 5"))
    (file.parent / "b.txt").write_text("b\n")
    rewrite(file, "line 2\n", "two\n")
    wait_until(lambda: "conflict with unsaved work" in done(agent.read("b.txt")).text)
    if end == "comes back":
        file.write_text(TEXT)
    else:
        editor.notify("textDocument/didClose", {"textDocument": {"uri": file.as_uri()}})
    wait_until(lambda: outcomes(editor) == ["conflict", "resolved"])
    wait_until(lambda: "is over" in done(agent.read("b.txt")).text)


def test_a_file_that_goes_from_under_unsaved_work_is_told_to_both(agent, editor, file):
    moved = file.rename(file.with_name("b.txt"))
    wait_until(lambda: outcomes(editor) == ["gone"])
    assert "moved or deleted" in done(agent.replace(file, "= 3", "= 5")).text
    rewrite(moved, "line 9", "nine")
    moved.rename(file)
    wait_until(lambda: outcomes(editor) == ["gone", "resolved", "merged"])
    assert editor.text(file) == TYPED.replace("line 9", "nine").replace("= 3", "= 5")


def test_what_the_person_has_saved_is_theirs(agent, editor, file):
    editor.save(file.as_uri())
    done(agent.replace(file, "= 3", "= 5"))
    with editor.lock:
        at = len(editor.text(file)) - 1
        editor.change(file.as_uri(), Change([Splice(at, at, b"0")]))
        editor.save(file.as_uri())
    editor.settle()
    assert hunks(editor, file) == [("robin", "RETRIES = 3\n", "the person in Window")]


@pytest.mark.parametrize(("backup", "result"), [("ty", "typed "), ("typed more ", "typed more ")])
def test_a_backup_from_between_two_reports_loses_no_key(home, editor, file, backup, result):
    editor.leave(politely=False)
    rewrite(file, "line 9", "nine")
    with RestoringEditor(home) as again:
        again.load(file, unsaved=TYPED.replace("typed ", backup))
        wait_until(lambda: "nine" in again.text(file))
        assert again.text(file) == TYPED.replace("typed ", result).replace("line 9", "nine")


def test_a_window_that_is_slow_to_go_still_hands_over_what_its_backup_lacks(
    own_home, file, tmp_path, monkeypatch
):
    long_ago = "sys.modules[type(self.handover).__module__]._OVERLAP_SECONDS = 0"
    patch_daemons(own_home, tmp_path, monkeypatch, before_change=long_ago)
    with RestoringEditor(own_home) as old, RestoringEditor(own_home) as new:
        old.load(file)
        old.type(file, "line 2\n", "typed ")
        old.type(file, "line 7\n", "more ")
        latest = old.text(file)
        new.load(file, unsaved=TYPED)
        old.notify("ropewalk/windowLost", {})
        old.leave()
        wait_until(lambda: new.text(file) == latest, 10)


def test_a_successors_save_does_not_vouch_for_a_lost_windows_edits(home, agent, editor, file):
    done(agent.replace(file, "RETRIES", "early\nRETRIES"))
    with RestoringEditor(home) as again:
        again.load(file)
        editor.notify("ropewalk/windowLost", {})
        again.type(file, "line 9", "late ")
        again.save(file.as_uri())
        again.settle()
        editor.leave()
        done(agent.replace(file, "RETRIES", "next\nRETRIES"))
        wait_until(lambda: outcomes(again))
        assert outcomes(again) == ["merged"]
        expected = TYPED.replace("RETRIES", "early\nnext\nRETRIES").replace("line 9", "late line 9")
        assert again.text(file) == expected


@pytest.mark.parametrize("backup", [None, "ty"])
@pytest.mark.parametrize("typed", ["before the plugin starts", "before the old window leaves"])
def test_typing_in_the_next_window_joins_what_its_backup_lacks(home, file, backup, typed):
    with RestoringEditor(home) as old, RestoringEditor(home) as new:
        old.load(file)
        for keys in ("ty", "ped "):
            old.type(file, "line 2\n", keys)
        restored = TEXT.replace("line 2\n", f"{backup or ''}line 2\n")
        if typed == "before the plugin starts":
            old.leave()
            new.load(file, unsaved=restored.replace("line 2\n", "more line 2\n"))
        else:
            new.load(file, unsaved=backup and restored)
            new.type(file, "line 2\n", "more ")
            old.leave()
        wait_until(lambda: outcomes(new))
        assert new.text(file) == TYPED.replace("typed ", "typed more ")
