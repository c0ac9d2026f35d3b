"""The tools, rules and modes of the three hosts under whose own tools Ropewalk sits."""

from tests.hosts.lab import Lab, merge_json

HOSTS = ("claude", "opencode", "pi")

# pi leaves rules and modes to extensions. This one denies a folder, and has a plan mode.
_PI_RULES = """\
export default function (pi) {
  pi.registerFlag("plan", { type: "boolean" });
  pi.on("before_agent_start", () => {
    if (!pi.getFlag("plan")) return;
    pi.setActiveTools(pi.getActiveTools().filter((name) => !["edit", "write"].includes(name)));
  });
  pi.on("tool_call", ({ toolName, input }) => {
    const denied = { read: /hidden\\/|unread\\//, edit: /hidden\\/|locked\\//, write: /hidden\\/|locked\\// };
    if (denied[toolName]?.test(input.path)) return { block: true, reason: "Denied by a rule." };
  });
}
"""


class OwnTools(Lab):
    """A lab whose host may not change `locked/` and may not even read `hidden/`.

    It may change `unread/`, but not read it.

    `read`, `edit`, `write`, `shell` and `companion` give calls in that host's spelling.
    """

    def __init__(self, host):
        super().__init__(host)
        self.unasked = ["--permission-mode", "acceptEdits"] if host == "claude" else []
        self.planning = {
            "claude": ["--permission-mode", "plan"],
            "opencode": ["--agent", "plan"],
            "pi": ["--plan"],
        }[host]
        if host == "claude":
            rules = {"deny": ["Edit(locked/**)", "Read(**/hidden/**)"], "allow": ["Bash"]}
            rules["ask"] = ["Read(unread/**)"]  # a denial would cover edits too
            merge_json(self.user / ".claude/settings.json", {"permissions": rules})
        elif host == "opencode":
            self.set_opencode_rules("allow")
        else:
            (self.user / ".pi/agent/extensions").mkdir()
            (self.user / ".pi/agent/extensions/rules.js").write_text(_PI_RULES)

    def set_opencode_rules(self, usual):
        """They are the `build` agent's, since a rule for all agents would outrank plan mode."""
        hidden = {"*hidden/*": "deny"}
        rules = {"read": {"*unread/*": "deny", **hidden}, "bash": usual}
        rules["edit"] = {"*": usual, "*locked/*": "deny", **hidden}
        settings = {"agent": {"build": {"permission": rules}}}
        merge_json(self.user / ".config/opencode/opencode.json", settings)

    def read(self, name, **more):
        return self._spelled("read", name, **more)

    def write(self, name, content):
        return self._spelled("write", name, content=content)

    def edit(self, name, old, new):
        arguments = {
            "claude": {"old_string": old, "new_string": new},
            "opencode": {"oldString": old, "newString": new},
            "pi": {"edits": [{"oldText": old, "newText": new}]},
        }
        return self._spelled("edit", name, **arguments[self.host])

    def shell(self, command):
        return "Bash" if self.host == "claude" else "bash", {"command": command}

    def companion(self, tool, **arguments):
        return f"mcp__ropewalk__{tool}" if self.host == "claude" else tool, arguments

    def log(self):
        """The project's operations, oldest first."""
        return self.home.json("log", "--limit", 1000, cwd=self.root)[::-1]

    def _spelled(self, tool, name, **arguments):
        field = {"claude": "file_path", "opencode": "filePath", "pi": "path"}[self.host]
        return tool.title() if self.host == "claude" else tool, {
            field: str(self.root / name),
            **arguments,
        }
