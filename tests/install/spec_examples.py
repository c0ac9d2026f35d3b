"""Run by an installed Ropewalk's Python: every `edit_file` command through the official SDK client."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

HEAD = "package main\n\n"
LOGIN = "func handleLogin(w http.ResponseWriter, r *http.Request) {\n\tif r == nil {\n\t\treturn\n\t}\n}\n"
MAIN = '\nfunc main() {\n\tlog.Println("starting")\n}\n'
SOURCE = HEAD + LOGIN + MAIN
STUB = "func handleLogin(w http.ResponseWriter, r *http.Request) {\n\t// ...\n}"
PATCH = '@@ -10,3 +10,3 @@\n func main() {\n-\tlog.Println("starting")\n+\tlog.Println("starting v2")\n }\n'
EXAMPLES = [
    ("str_replace", {"old_str": "r == nil", "new_str": "r != nil"}, SOURCE.replace("==", "!=")),
    (
        "str_replace",
        {"old_str": "func ", "new_str": "func  ", "occurrence": 2},
        SOURCE.replace("func m", "func  m"),
    ),
    (
        "str_replace",
        {"start_anchor": "func handleLogin", "end_anchor": "\n}\n", "new_str": STUB},
        HEAD + STUB + MAIN,
    ),
    ("insert", {"insert_line": 0, "new_str": "// top"}, f"// top\n{SOURCE}"),
    (
        "insert",
        {"insert_before_anchor": "handleLogin", "new_str": "// doc"},
        f"{HEAD}// doc\n{LOGIN}{MAIN}",
    ),
    (
        "insert",
        {"insert_after_anchor": "package", "new_str": "// x\n"},
        f"package main\n// x\n\n{LOGIN}{MAIN}",
    ),
    ("patch", {"patch": PATCH}, SOURCE.replace("starting", "starting v2")),
    (
        "replace_symbol",
        {"symbol": "handleLogin", "symbol_kind": "function", "new_str": STUB},
        f"{HEAD}{STUB}\n{MAIN}",
    ),
]


async def main(file):
    command = str(Path(sys.executable).with_name("ropewalk"))
    home = {"ROPEWALK_HOME": os.environ["ROPEWALK_HOME"]}
    file.write_text(SOURCE)
    async with Client(
        StdioServerParameters(command=command, args=["mcp"], env=home, cwd=file.parent)
    ) as client:

        async def call(command, **fields):
            result = await client.call_tool(
                "edit_file", {"command": command, "file_path": str(file), **fields}
            )
            assert not result.is_error, result.content[0].text
            return result.content[0].text

        assert (await client.list_tools()).tools[0].name == "edit_file"
        assert (await call("view", anchor="func handleLogin", context_after=40)).startswith(
            "1\tpackage main\n"
        )
        assert (await call("view", view_range=[11, -1])).startswith(
            "11\t}\n(The file has 11 lines.)\n[revision sha256:"
        )
        assert (await call("view", symbol="main", context_before=0)).startswith("9\tfunc main")
        for command_name, fields, expected in EXAMPLES:
            await call(command_name, **fields)
            assert file.read_bytes() == expected.encode(), (command_name, file.read_bytes())
            await call("undo_edit")
            assert file.read_bytes() == SOURCE.encode()
    print(f"{len(EXAMPLES)} examples")


asyncio.run(main(Path("server.go").resolve()))
