"""Codex and Gemini CLI with rules for paths, and each one's spelling of the same tool calls."""

import json

from tests.harness.git import commit_all
from tests.harness.home import wait_until, write_tree
from tests.hosts.lab import Lab

CODEX_RULES = """
[permissions.strict]
extends = ":workspace"
[permissions.strict.filesystem]
":slash_tmp" = "read"
[permissions.strict.filesystem.":workspace_roots"]
"hidden" = "deny"
"*.hidden" = "deny"
"locked" = "read"
"""
GEMINI_RULES = """
[[rule]]
toolName = ["replace", "write_file"]
argsPattern = '"file_path":"[^"]*locked/'
decision = "deny"
priority = 999
[[rule]]
toolName = "run_shell_command"
commandPrefix = "truncate"
decision = "deny"
priority = 999
"""


class Hooked(Lab):
    """A host that may read `locked` and not change it, and may not read `hidden` or `*.hidden`.

    It refuses to run `truncate`.
    """

    def __init__(self, host, *, with_rules=True):
        super().__init__(host)
        self.is_codex = host == "codex"
        self.unasked = [] if self.is_codex else ["--approval-mode", "yolo"]
        added = self.folder / "added"
        # Codex's sandboxes each make and remove a missing path of a rule, and so can break another.
        for name in ("locked", "hidden"):
            (added / name).mkdir(parents=True)
        self.adding = ["--add-dir" if self.is_codex else "--include-directories", str(added)]
        if with_rules and self.is_codex:
            config = self.user / ".codex/config.toml"
            config.write_text(f'default_permissions = "strict"\n{config.read_text()}{CODEX_RULES}')
            rule = 'prefix_rule(pattern=["truncate"], decision="forbidden")\n'
            write_tree(self.user, {".codex/rules/own.rules": rule})
        elif with_rules:
            write_tree(self.user, {".gemini/policies/locked.toml": GEMINI_RULES})
            write_tree(self.root, {".geminiignore": "hidden/\n*.hidden\n"})
        write_tree(self.root, {"locked/a.txt": "locked word\n", ".gitignore": "*.local\n"})
        write_tree(self.root, dict.fromkeys(("hidden/a.txt", "a.hidden"), "hidden word\n"))
        commit_all(self.root)

    def file(self, name, content):
        write_tree(self.root, {name: content})
        return self.root / name

    def edit(self, name, old, new):
        """Replaces some lines by one."""
        if self.is_codex:
            old = old.replace("\n", "\n-")
            return self.patch(f"*** Update File: {name}\n@@\n-{old}\n+{new}")
        change = {"old_string": old, "new_string": new, "instruction": "Change it."}
        return "replace", {"file_path": name, **change}

    def write(self, name, line):
        if self.is_codex:
            return self.patch(f"*** Add File: {name}\n+{line}")
        return "write_file", {"file_path": name, "content": f"{line}\n"}

    def patch(self, text):
        return "apply_patch", f"*** Begin Patch\n{text}\n*** End Patch\n"

    def shell(self, command, folder="."):
        if self.is_codex:
            return "exec_command", {"cmd": command, "workdir": str(self.root / folder)}
        return "run_shell_command", {"command": command, "dir_path": folder}

    def companion(self, tool, **arguments):
        return ("mcp__ropewalk_refactor." if self.is_codex else "mcp_ropewalk_") + tool, arguments

    def wait_for_companions(self, call):
        """Codex goes on without an MCP server that is still starting."""
        probe = self.companion("delete", path="absent")
        wait_until(lambda: not self.is_codex or "Nothing was changed" in call(*probe), 90)

    def log(self):
        return sorted(json.loads(self.ropewalk("log", "--json")), key=lambda each: each["id"])

    def changed_since(self, log):
        """The paths of each operation that an earlier log lacks."""
        return [[file["path"] for file in each["files"]] for each in self.log()[len(log) :]]

    def undo_last(self):
        self.ropewalk("undo", self.log()[-1]["id"])
