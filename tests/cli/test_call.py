import json
import subprocess
import sys

import pytest


def edit_file(**fields):
    return "call", "edit_file", json.dumps({"file_path": "a.txt", **fields})


def test_calls_are_linked_by_a_session_or_a_revision(home, root):
    (root / "a.txt").write_text("one\n")
    replace, undo = (
        edit_file(command="str_replace", old_str="one", new_str="two"),
        edit_file(command="undo_edit"),
    )
    alone = home.run(*replace, cwd=root)
    assert alone.returncode == 1
    assert "--session" in alone.stdout
    assert home.run(*edit_file(command="view"), "--session", root, cwd=root).returncode == 0
    assert home.run(*replace, "--preview", "--session", root, cwd=root).returncode == 0
    assert (root / "a.txt").read_text() == "one\n"
    linked = home.run(
        *replace, "--json", "--root", root, env=home.env | {"ROPEWALK_SESSION": str(root)}
    )
    result = json.loads(linked.stdout)
    assert (result["ok"], result["files"][0]["ranges"]) == (True, [[1, 1]])
    assert "-one\n+two\n" in result["diff"]
    arguments = edit_file(
        command="insert", insert_line=1, new_str="é", revision=result["files"][0]["revision"]
    )
    assert home.run(*arguments[:2], "-", input=arguments[2], cwd=root).returncode == 0
    assert home.run(*undo, "--session", root, cwd=root).returncode == 0
    assert (root / "a.txt").read_text() == "one\né\n"
    assert (
        "speaks edit_file"
        in home.run("call", "read", "--dialect", "exact", "--session", root, cwd=root).stdout
    )


@pytest.mark.parametrize(
    "arguments", [["{"], ["[]"], ["{}", "--dialect", "x"], ["{}", "--root", "missing"]]
)
def test_misuse_exits_with_2(home, root, arguments):
    assert home.run("call", "read_file", *arguments, cwd=root).returncode == 2


def test_the_home_folder_is_a_root_only_by_name(home, root):
    (root / "a.txt").write_text("one\n")
    view, env = (
        edit_file(command="view"),
        home.env | dict.fromkeys(["HOME", "USERPROFILE"], str(root)),
    )
    assert "--root" in home.run(*view, cwd=root, env=env).stdout
    assert "--root" in home.run(*view, cwd="/").stdout
    assert home.run(*view, "--root", root, cwd=root, env=env).returncode == 0


def test_new_files_follow_the_callers_umask(home, root):
    home.run("call", "write_file", '{"path": "d/a", "content": ""}', cwd=root, umask=0o027)
    assert [path.stat().st_mode & 0o777 for path in (root / "d", root / "d/a")] == [0o750, 0o640]


def test_clients_made_in_threads_leave_the_umask_alone(home, root):
    program = """
import os, time, ropewalk
from concurrent.futures import ThreadPoolExecutor
set_umask = os.umask
os.umask = lambda mask: (set_umask(mask), time.sleep(0.002))[0]  # another thread gets its turn
with ThreadPoolExecutor(8) as pool:
    print({client.settings["umask"] for client in pool.map(ropewalk.connect, ["."] * 40)})
print(set_umask(0))
"""
    options = {"cwd": root, "env": home.env, "umask": 0o002, "text": True}
    assert subprocess.check_output([sys.executable, "-c", program], **options) == "{2}\n2\n"


def test_the_manifest_has_both_arms(home):
    manifest = json.loads(home.run("tools", "--manifest").stdout)
    legacy, hashline = manifest["arms"]["legacy"], manifest["arms"]["hashline"]
    assert (manifest["tool"], manifest["dual_mode"], legacy["command"]) == ("edit", True, "edit")
    assert (hashline["command"], hashline["preflight_command"]) == (
        "hashline_edit",
        "hashline_preflight",
    )
    assert hashline["schema"]["properties"] == {"patch": {"type": "string", "minLength": 1}}
    assert (hashline["schema"]["required"], hashline["schema"]["additionalProperties"]) == (
        ["patch"],
        False,
    )
    fields = legacy["schema"]["properties"]
    assert list(fields) == ["filePath", "symbol", "content", "appendContent", "edits"]
    assert (legacy["schema"]["required"], fields["edits"]["minItems"]) == (["filePath"], 1)
    assert {
        name: (f["type"], f.get("minimum"))
        for name, f in fields["edits"]["items"]["properties"].items()
    } == {
        **dict.fromkeys(["oldString", "newString", "content"], ("string", None)),
        **dict.fromkeys(["occurrence", "startLine", "endLine"], ("integer", 1)),
        "replaceAll": ("boolean", None),
    }
    exact = json.loads(home.run("tools", "--dialect", "exact").stdout)[0]["inputSchema"]
    assert (exact["required"], exact["properties"]["edits"]["items"]["required"]) == (
        ["path", "edits"],
        ["oldText", "newText"],
    )
