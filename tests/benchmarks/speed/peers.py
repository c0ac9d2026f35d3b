"""The peers, installed from the registries. Each has its own copy of the files."""

import json
import os
import subprocess
from functools import cache

from tests.benchmarks.symbols.corpus import HOME, installed
from tests.harness.mcp import JsonLines, Mcp

_PACKAGES = [
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@earendil-works/pi-coding-agent@1.12.0",
    "@cortexkit/aft-linux-x64@0.57.2",
]
# pi has no server, so its edit tool runs behind a bare loop, which flatters it slightly.
_PI_LOOP = """
import { createInterface } from "node:readline";
const tool = (await import(process.argv[1])).createEditToolDefinition(process.cwd());
for await (const line of createInterface({ input: process.stdin })) {
  const { id, ...call } = JSON.parse(line);
  const result = await tool.execute(id, call, undefined, undefined, { cwd: process.cwd() });
  console.log(JSON.stringify({ id, ok: !result.isError }));
}
"""
# All that AFT would do beside editing is switched off.
_AFT_SETTINGS = {
    **dict.fromkeys(
        ["search_index", "semantic_search", "callgraph_store", "format_on_edit", "auto_update"],
        False,
    ),
    "inspect": {"enabled": False},
    "github": dict.fromkeys(["shim", "read", "write"], False),
    "lsp": {
        "auto_install": False,
        "disabled": ["typescript", "python", "rust", "go", "bash", "yaml", "ty"],
    },
}


@cache
def _installed():
    """Node.js, and the folder of the peers' packages."""
    node, folder = installed("conda:nodejs=26") / "bin", HOME.parent / "peers"
    if not (folder / ".ready").exists():
        folder.mkdir(exist_ok=True)
        command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *_PACKAGES]
        subprocess.run(
            command, check=True, env={**os.environ, "PATH": f"{node}:{os.environ['PATH']}"}
        )
        (folder / ".ready").touch()
    return node / "node", folder / "node_modules"


def _environment(root):
    (root.parent / "peer-home").mkdir(exist_ok=True)
    return {"HOME": str(root.parent / "peer-home"), "PATH": "/usr/bin:/bin"}


class FilesystemServer(Mcp):
    def __init__(self, root):
        node, modules = _installed()
        main = modules / "@modelcontextprotocol/server-filesystem/dist/index.js"
        super().__init__(
            ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", node, main, root], root, _environment(root)
        )

    def view(self, path):
        return self.call("read_text_file", {"path": str(path), "head": 2000})[0]

    def replace(self, path, site):
        return self.call(
            "edit_file", {"path": str(path), "edits": [{"oldText": site.old, "newText": site.new}]}
        )[0]


class Pi(JsonLines):
    def __init__(self, root):
        node, modules = _installed()
        tool = modules / "@earendil-works/pi-coding-agent/dist/core/tools/edit.js"
        super().__init__(
            [node, "--input-type=module", "-e", _PI_LOOP, tool], root, _environment(root)
        )

    def replace(self, path, site):
        return self.ask({"path": str(path), "edits": [{"oldText": site.old, "newText": site.new}]})[
            "ok"
        ]


class Aft(JsonLines):
    def __init__(self, root, mode="default"):
        binary = _installed()[1] / "@cortexkit/aft-linux-x64/bin/aft"
        environment, settings = _environment(root), json.dumps(_AFT_SETTINGS | {"edit_mode": mode})
        source = root.parent / "peer-home/.config/cortexkit/aft.jsonc"
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(settings)
        super().__init__(["sh", "-c", 'exec "$0" 2>/dev/null', binary], root, environment)
        configuration = {
            "command": "configure",
            "session_id": "bench",
            "project_root": str(root),
            "harness": "runner",
            "edit_slot_survives": True,
            "storage_dir": str(root.parent / f"aft-{mode}"),
            "config": [{"tier": "user", "source": str(source), "doc": settings}],
        }
        assert self.ask(configuration)["success"]

    def tool(self, name, **arguments):
        return self.ask(
            {"command": "tool_call", "session_id": "bench", "name": name, "arguments": arguments}
        )

    def edit(self, **arguments):
        reply = self.tool("edit", **arguments)
        return reply["success"] and not reply.get("rolled_back")

    def replace(self, path, site):
        return self.edit(filePath=str(path), edits=[{"oldString": site.old, "newString": site.new}])
