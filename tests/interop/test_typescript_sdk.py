"""The TypeScript MCP SDK's client against `ropewalk mcp`. It checks each message's schema."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ropewalk.dialects import DIALECT_NAMES
from tests.harness.home import ROPEWALK
from tests.harness.mcp import JsonLines

SDK = "@modelcontextprotocol/sdk@1.32.3"
FOLDER = Path(__file__).parents[2] / ".tools" / "interop"

# The tools that edit and read, and the call that puts `new` for line 2, known as `old` under `tag`.
DIALECTS = {
    "edit_file": (
        "edit_file",
        "read_file",
        lambda old, new, _: {
            "command": "str_replace",
            "file_path": "app.py",
            "old_str": old,
            "new_str": new,
        },
    ),
    "legacy": (
        "edit",
        "read",
        lambda old, new, _: {"filePath": "app.py", "edits": [{"oldString": old, "newString": new}]},
    ),
    "hashline": ("edit", "read", lambda _, new, tag: {"patch": f"[app.py#{tag}]\nPUT 2:\n+{new}"}),
    "exact": (
        "Edit",
        "read",
        lambda old, new, _: {"path": "app.py", "edits": [{"oldText": old, "newText": new}]},
    ),
    "apply_patch": (
        "apply_patch",
        "read",
        lambda old, new, _: {"patch": f"--- a/app.py\n+++ b/app.py\n@@\n-{old}\n+{new}\n"},
    ),
}


@pytest.fixture(scope="module")
def script():
    """Node finds a package from the script's own folder, so the script goes beside the SDK."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    install = ["npm", "install", "--silent", "--prefer-offline", "--prefix", FOLDER, SDK]
    subprocess.run(install, check=True)
    return shutil.copy(Path(__file__).with_name("client.mjs"), FOLDER)


@pytest.mark.parametrize("dialect", DIALECT_NAMES)
def test_lists_refuses_and_edits(script, home, root, dialect):
    edit, read, arguments = DIALECTS[dialect]
    file, before = root / "app.py", 'def greet():\n    return "héllo"\n'
    file.write_text(before)
    with JsonLines(["node", script, ROPEWALK, "mcp", "--dialect", dialect], root, home.env) as sdk:

        def call(name, given):
            params = {"name": name, "arguments": given}
            result = sdk.ask({"call": "callTool", "params": params})["result"]
            return not result.get("isError"), result["content"][0]["text"]

        tools = {tool["name"]: tool for tool in sdk.ask({"call": "listTools"})["result"]["tools"]}
        assert {edit, read, "search", "outline"} <= set(tools)
        assert tools[read]["annotations"]["readOnlyHint"]
        ok, view = call(read, {"path": "app.py"})
        assert ok, view
        tag = "".join(re.findall(r"#(\w{4})\]", view))

        ok, refusal = call(edit, arguments('\treturn "héllo"', "    return 1", "0000"))
        assert not ok
        assert re.search(r'(?m)^2[\t:]    return "héllo"$', refusal), refusal
        assert file.read_text() == before

        ok, answer = call(edit, arguments('    return "héllo"', '    return "🪢"', tag))
        assert ok, answer
        assert file.read_text() == 'def greet():\n    return "🪢"\n'
