"""What the daemon sends to an editor, and what it makes of errors, silence and refusals."""

import pytest

from tests.harness.agents import Agent, done, refused
from tests.harness.lsp import PlainEditor, PluginEditor, capabilities

TEXT = "one\ntwo\nthree\n"
APPLY = "workspace/applyEdit"
ERROR = {"error": {"code": -32603, "message": "it broke"}}


@pytest.fixture
def file(root):
    (root / "a.txt").write_text(TEXT)
    return root / "a.txt"


@pytest.fixture
def agent(home, root):
    return Agent(home, root, "exact")


@pytest.mark.parametrize(
    "reply", [ERROR, {"error": {"code": -32601, "message": ""}}, {"error": "no object"}]
)
def test_a_failed_sync_stops_deletes_and_edits_until_one_succeeds(home, root, file, reply):
    agent = Agent(home, root, "apply_patch")
    with PluginEditor(home) as editor:
        editor.load(file)
        done(agent.read(file))
        editor.scripted["ropewalk/sync"] = [reply] * 2
        assert "could not report" in refused(agent.apply("*** Delete File: a.txt\n"), "editor_busy")
        refused(agent.change_lines(file, 1, ["one"], ["1"]), "editor_busy")
        assert file.read_text() == TEXT
        done(agent.apply("*** Delete File: a.txt\n"))


@pytest.mark.parametrize("reply", [ERROR, {"result": None}, {"result": {"applied": "no"}}])
def test_an_edit_that_gets_an_error_or_nonsense_is_uncertain(home, agent, file, reply):
    with PlainEditor(home) as editor:
        editor.load(file)
        editor.scripted[APPLY] = [reply]
        refused(agent.replace(file, "one", "1"), "uncertain")
        assert (len(editor.sent(APPLY)), file.read_text()) == (1, TEXT)


def test_a_save_that_fails_is_not_reported_as_on_disk(home, agent, file):
    with PluginEditor(home) as editor:
        editor.load(file)
        editor.scripted["ropewalk/save"] = [ERROR]
        assert not done(agent.replace(file, "one", "1")).files[0].on_disk
        editor.request("shutdown")


@pytest.mark.parametrize(
    ("kind", "method", "code"),
    [(PluginEditor, "ropewalk/sync", "editor_busy"), (PlainEditor, APPLY, "uncertain")],
)
@pytest.mark.parametrize("next_name", ["a.txt", "b.txt"])
def test_one_lost_reply_costs_one_call(home, root, agent, file, kind, method, code, next_name):
    (root / "b.txt").write_text(TEXT)
    with kind(home) as editor:
        editor.load(file)
        editor.load(root / "b.txt")
        editor.scripted[method] = [None]
        refused(agent.replace(file, "one", "1"), code)
        done(agent.replace(root / next_name, "one", "1"))
        assert editor.text(root / next_name) == "1\ntwo\nthree\n"


def test_a_stalled_plain_client_is_not_sent_a_second_edit(home, agent, file):
    with PlainEditor(home) as editor:
        editor.load(file)
        editor.scripted = {APPLY: [None], "$/ropewalk/ping": [None]}
        refused(agent.replace(file, "one", "1"), "uncertain")
        refused(agent.replace(file, "one", "1"), "editor_busy")
        assert len(editor.sent(APPLY)) == 1


@pytest.mark.parametrize("apply_edit", [False, None])
def test_a_client_without_apply_edit_gets_no_edit(home, agent, file, apply_edit):
    with PlainEditor(home, capabilities(apply_edit)) as editor:
        editor.load(file)
        done(agent.replace(file, "one", "1"))
        editor.load(file)
        editor.type(file, "two", "typed ")
        refused(agent.replace(file, "three", "3"), "unsaved_buffer")
        assert (editor.received, file.read_text()) == ([], "1\ntwo\nthree\n")


@pytest.mark.parametrize("support", [{}, {"changeAnnotationSupport": {}}])
def test_edits_are_annotated_only_for_a_client_that_supports_it(home, agent, file, support):
    with PlainEditor(home, capabilities(**support)) as editor:
        editor.load(file)
        done(agent.replace(file, "one", "1"))
        (params,) = editor.sent(APPLY)
    assert set(params) == {"label", "edit"}
    assert ("changeAnnotations" in params["edit"]) == bool(support)
    assert ("annotationId" in params["edit"]["documentChanges"][0]["edits"][0]) == bool(support)


@pytest.mark.parametrize(
    ("kind", "reply", "most"),
    [
        (PlainEditor, {"result": {"applied": False, "failureReason": "no"}}, 1),
        (PlainEditor, {"error": {"code": -32601, "message": "unknown"}}, 1),
        (PluginEditor, {"result": {"applied": False}}, 1),
        (PluginEditor, {"result": {"applied": False, "failureReason": "busy"}}, 9),
    ],
)
def test_a_client_that_declines_is_not_pestered(home, agent, file, kind, reply, most):
    with kind(home) as editor:
        editor.load(file)
        editor.scripted[APPLY] = [reply] * 1000
        assert "declin" in refused(agent.replace(file, "one", "1"), "busy")
        assert 1 <= len(editor.sent(APPLY)) <= most
    assert file.read_text() == TEXT


def test_a_key_after_a_long_completion_does_not_end_the_call(home, agent, file):
    reasons = ["completing"] * 10 + ["stale"]
    with PluginEditor(home) as editor:
        editor.load(file)
        editor.scripted[APPLY] = [
            {"result": {"applied": False, "failureReason": reason}} for reason in reasons
        ]
        done(agent.replace(file, "two", "2"))
        assert editor.text(file) == "one\n2\nthree\n"


def test_an_edit_that_typing_overtook_is_sent_again(home, agent, file):
    class Debouncing(PlainEditor):
        def handle(self, message):
            if len(self.received) > 1:
                return super().handle(message)
            self.send({"id": message["id"], "result": {"applied": False}})
            return self.open(file.as_uri(), "typed " + TEXT)

    with Debouncing(home) as editor:
        editor.load(file)
        done(agent.replace(file, "two", "2"))
        assert editor.text(file) == "typed one\n2\nthree\n"


def test_an_incomplete_did_open_still_protects_unsaved_work(home, agent, file):
    with PlainEditor(home, {"capabilities": {}}) as editor:
        document = {"uri": file.as_uri(), "text": "typed " + TEXT}
        editor.notify("textDocument/didOpen", {"textDocument": document})
        editor.settle()
        refused(agent.replace(file, "one", "1"), "unsaved_buffer")
        assert "languageId" in editor.sent("window/logMessage")[0]["message"].replace("_i", "I")


@pytest.mark.parametrize(("listed", "kind"), [(None, 5), ([5, 23, 999], 23)])
def test_symbols_have_only_kinds_that_the_client_knows(home, root, listed, kind):
    (root / "a.rs").write_text("struct A;\n")
    support = {"textDocument": {"documentSymbol": {"symbolKind": {"valueSet": listed}}}}
    with PlainEditor(home, {"capabilities": support}) as editor:
        editor.load(root / "a.rs")
        document = {"textDocument": {"uri": (root / "a.rs").as_uri()}}
        (symbol,) = editor.request("textDocument/documentSymbol", document)["result"]
    assert (symbol["name"], symbol["kind"]) == ("A", kind)
    assert symbol["location"]["uri"] == document["textDocument"]["uri"]
