"""A minimal MCP client: quick to start, and with no cost of its own to spoil a timing."""

import json
import subprocess
from itertools import count


class JsonLines:
    """A child process that exchanges one JSON message a line."""

    def __init__(self, command, cwd, env):
        self.process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._ids = count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, message):
        identity = str(next(self._ids))
        self.send({"id": identity, **message})
        while (reply := self.receive()).get("id") != identity or "method" in reply:
            pass
        return reply

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(10)
        finally:
            self.process.kill()
            self.process.stdout.close()


class Mcp(JsonLines):
    def __init__(self, command, cwd, env, name="test agent"):
        super().__init__(command, cwd, env)
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": name, "version": "1"},
        }
        self.greeting = self.request("initialize", hello)["result"]
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def request(self, method, params=None):
        return self.ask({"jsonrpc": "2.0", "method": method, "params": params or {}})

    def call(self, name, arguments, **more):
        """Whether the call succeeded, and its text."""
        result = self.request("tools/call", {"name": name, "arguments": arguments, **more})[
            "result"
        ]
        return not result.get("isError"), "\n".join(part["text"] for part in result["content"])


def bridge(home, root, dialect="edit_file", *options, name="test agent"):
    """`ropewalk mcp`, started in `root`."""
    return Mcp([home.program, "mcp", "--dialect", dialect, *options], root, home.env, name)
