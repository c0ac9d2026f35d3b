"""What the person sees of Ropewalk in Codex and Gemini CLI, and what is left after `uninstall`."""

import psutil
import pytest

from tests.harness.home import Home, tree, wait_until
from tests.hosts.hooked import Hooked


@pytest.fixture(params=["codex", "gemini"])
def lab(request):
    with Hooked(request.param, with_rules=False) as lab:
        yield lab


def say(lab, screen, prompt):
    empty = "Ask Codex to do anything" if lab.is_codex else "Type your message"
    screen.shows(empty)
    screen.type(prompt)
    screen.shows(prompt)
    screen.press_until(lambda: empty in screen.output(), "Enter")


def answer(screen, question, key):
    """Gives the screen with the question."""
    shown = screen.shows(question)
    screen.press_until(lambda: question not in screen.output(), key)
    return shown


def is_starting(home):
    return any(
        (each.info["cmdline"] or [])[-1:] == ["start"]
        and (each.info["environ"] or {}).get("ROPEWALK_HOME") == str(home.path)
        for each in psutil.process_iter(["cmdline", "environ"])
    )


def test_prompts_and_plan_mode_hold_and_an_absent_daemon_is_told_of_once(lab):
    lab.env["ROPEWALK_HOME"] = str(unused := lab.user / "the default")
    lab.ropewalk("install", lab.host)
    lab.home = Home(lab.user / "this session's")
    lab.env["ROPEWALK_HOME"] = str(lab.home.path)
    lab.ropewalk("start")
    file = lab.file("a.txt", "one\n")
    with lab.start_in_terminal(*["--sandbox", "read-only"] * lab.is_codex) as screen:
        screen.shows("GPT-5.5" if lab.is_codex else "MCP server")
        say(lab, screen, "go ahead")
        screen.send(lab.edit("a.txt", "one", "two"))
        asked = answer(screen, "following edits?" if lab.is_codex else "Apply this change", "Enter")
        assert "-one" in asked.replace(" ", "") and "+two" in asked.replace(" ", "")

        lab.wait_for_companions(screen.call)
        screen.send(lab.companion("move", path="a.txt", to="b.txt"))
        if lab.is_codex:
            assert "not writable in Codex's sandbox" in screen.result()
        else:
            answer(screen, "Allow execution of MCP tool", "Enter")
            assert "Moved a.txt" in screen.result()
            file = lab.root / "b.txt"
        before = lab.log()

        tool, arguments = lab.shell("make")
        outside = {"sandbox_permissions": "require_escalated", "justification": "To build."}
        screen.send((tool, arguments | outside if lab.is_codex else arguments))
        screen.shows(question := "following command?" if lab.is_codex else "execution of [Shell]")
        lab.file("the person's.txt", "mine\n")
        answer(screen, question, "Escape")
        screen.shows("interrupted" if lab.is_codex else "cancelled")

        say(lab, screen, "/plan think it over")
        told = screen.call(*lab.companion("delete", path=file.name))
        assert ("plan mode" if lab.is_codex else "not found") in told
        if lab.is_codex:
            told = screen.call(*lab.companion("references", path=file.name, symbol="two"))
            assert "No language server" in told
        else:  # Codex's plan mode only asks the model not to edit
            screen.call(*lab.edit(file.name, "two", "three"))
        assert (file.read_text(), lab.log()) == ("two\n", before)
        assert len(before) == (1 if lab.is_codex else 2) and not unused.exists()

        lab.home.stop()
        (lab.home.path / "daemon.lock").unlink()
        (lab.home.path / "daemon.lock").mkdir()
        read = lab.shell("cat a.txt") if lab.is_codex else ("read_file", {"file_path": file.name})
        assert all("two" in screen.call(*read) for _ in range(2))
        screen.send()
        print(shown := screen.shows("done"))
        assert " ".join(shown.split()).count("daemon is unavailable") == 1
    # A start that is still under way would succeed once the clean-up removes the obstacle.
    wait_until(lambda: not is_starting(lab.home), 90)


def test_after_uninstall_the_host_runs_alone_with_its_earlier_settings(lab):
    before = tree(lab.user)
    lab.ropewalk("install", lab.host)
    lab.ropewalk("uninstall", lab.host)
    assert tree(lab.user) == before
    with lab.start(*lab.unasked) as model:
        model.call(*lab.write("a.txt", "one"))
    assert (lab.root / "a.txt").read_text() == "one\n" and not lab.home.path.exists()
