"""A tour on a scratch project, with a daemon of its own, an MCP client and an LSP client."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from contextlib import closing
from pathlib import Path

import click

from ropewalk.bridge.mcp.demo_host import CallTool, mcp_session
from ropewalk.cli.demo_editor import DemoEditor
from ropewalk_buffers import Change, Splice

_SOURCE = """\
TIMEOUT = 5


def greet(name):
    return "Hello, " + name
"""
_TYPED = "# 👋 typed just now, and not saved\n"


def run_demo() -> None:
    """Prints each call and its answer, and fails if a text is not what it should be."""
    with tempfile.TemporaryDirectory(prefix="ropewalk-") as scratch:
        file, home = Path(scratch, "project", "app.py").resolve(), f"{scratch}/home"
        file.parent.mkdir()
        file.write_bytes(_SOURCE.encode())
        environment = {**os.environ, "ROPEWALK_HOME": home}

        async def run() -> None:
            async with mcp_session(str(file.parent), home, "demo agent") as call:
                with closing(DemoEditor(environment)) as editor:
                    await _tour(call, editor, file)

        try:
            asyncio.run(run())
        finally:
            stop = [sys.executable, "-m", "ropewalk", "stop"]
            subprocess.run(stop, env=environment, stdout=subprocess.DEVNULL, check=False)


async def _tour(call: CallTool, editor: DemoEditor, file: Path) -> None:
    async def agent(command: str, *, succeeds: bool = True, **fields: str) -> None:
        arguments = {"command": command, "file_path": file.name, **fields}
        click.secho(f"  edit_file {json.dumps(arguments)}", fg="cyan")
        ok, text = await call("edit_file", arguments)
        click.echo(textwrap.indent(text, "    "))
        if ok != succeeds:
            raise click.ClickException("That is not the answer that the demo expects.")

    def show(where: str, text: str, expected: str) -> None:
        click.secho(f"  {where}:", fg="yellow")
        click.echo(textwrap.indent(text, "    | ", lambda _: True), nl=False)
        if text != expected:
            raise click.ClickException("That is not the text that the demo expects.")

    click.secho("1. An agent edits a file on disk", bold=True)
    await agent("view")
    await agent("str_replace", old_str="TIMEOUT = 5", new_str="TIMEOUT = 30")
    saved, uri = _SOURCE.replace("5", "30"), file.as_uri()
    show("On disk", file.read_text(), saved)

    click.secho("\n2. A person types without saving, and the agent edits that buffer", bold=True)
    editor.open(uri, saved)
    editor.change(uri, Change([Splice(0, 0, _TYPED.encode())]))
    editor.request("ropewalk/status")
    await agent(
        "replace_symbol", symbol="greet", new_str='def greet(name):\n    return f"Hi, {name}!"'
    )
    edited = saved.replace('"Hello, " + name', 'f"Hi, {name}!"')
    show("In the editor", bytes(editor.texts[uri]).decode(), _TYPED + edited)
    show("On disk", file.read_text(), saved)

    click.secho("\n3. A near miss is refused, with the text to copy", bold=True)
    await agent(
        "str_replace", succeeds=False, old_str='\treturn f"Hi, {name}!"', new_str="\treturn name"
    )

    click.secho("\n4. Undo takes back the agent's edit and keeps the person's typing", bold=True)
    await agent("undo_edit")
    show("In the editor", bytes(editor.texts[uri]).decode(), _TYPED + saved)
