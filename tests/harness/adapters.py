"""The requests of a host's adapter, over HTTP."""

import json

from ropewalk import wire


def post(home, method, body):
    """The status and the JSON of the reply."""
    data = body.encode() if isinstance(body, str) else body
    head = f"POST /ropewalk/{method} HTTP/1.0\r\nContent-Length: {len(data)}\r\n\r\n"
    with wire.open_channel(str(home.path)) as channel:
        channel.write(head.encode() + data)
        head, _, reply = channel.readall().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(reply)


class Adapter:
    """One session, whose requests all belong to one call of the host."""

    def __init__(self, home, root):
        self.home, self.params = home, {"session": str(root), "agent": "host", "roots": [str(root)]}
        assert home.run("start").returncode == 0

    def request(self, method, **params):
        status, answer = post(self.home, method, json.dumps(self.params | params))
        assert status == 200, answer
        return answer

    def call_tool(self, tool, arguments, denied=()):
        """Runs a companion for a host that allows all but the reading of some files."""
        call, denied = {"tool": tool, "arguments": arguments, "hidden": []}, set(map(str, denied))
        while True:
            planned = self.request("callTool", **call, preview=True)
            paths, writes = planned.get("paths", []), planned.get("writes", [])
            if denied.isdisjoint(paths):
                return self.request("callTool", **call, approved=paths, writes=writes)
            assert denied.intersection(paths).isdisjoint(call["hidden"])
            call["hidden"] += denied.intersection(paths)
