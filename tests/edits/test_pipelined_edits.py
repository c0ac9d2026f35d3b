"""Line edits that an MCP host sends without waiting all mean the view that they were written for."""

import json
import random
import re
import select

import pytest

from tests.edits.test_parallel_edits import TEXT, WAYS, adding, with_additions
from tests.harness.home import wait_until
from tests.harness.mcp import bridge


def request(way, number, tag=None):
    _, name, arguments = adding(way, number, tag)
    params = {"name": name, "arguments": arguments}
    return {
        "jsonrpc": "2.0",
        "id": [-number, str(1000 + number), f"edit {number}"][number % 3],
        "method": "tools/call",
        "params": params,
    }


def read(host, dialect):
    ok, text = host.call("read_file" if dialect == "edit_file" else "read", {"path": "a"})
    assert ok, text
    return (tag := re.match(r"\[a#(\w+)\]", text)) and tag[1]


@pytest.mark.parametrize("way", WAYS)
def test_pipelined_edits_mean_one_view(home, root, way):
    dialect, chance = adding(way, 1)[0], random.Random(2)
    with bridge(home, root, dialect) as host:
        for count in (2, 2, 2, 5, 30):
            (root / "a").write_text(TEXT)
            tag, numbers = read(host, dialect), chance.sample(range(1, 41), count)
            lines = [json.dumps(request(way, number, tag)) + "\n" for number in numbers]
            host.process.stdin.write("".join(lines).encode())
            host.process.stdin.flush()
            for _ in numbers:
                assert not (result := host.receive()["result"]).get("isError"), result
            assert (root / "a").read_text() == with_additions(numbers)


def test_an_edit_sent_after_an_answer_means_its_numbering(home, root):
    (root / "a").write_text(TEXT)
    with bridge(home, root, "edit_file") as host:
        read(host, "edit_file")
        for number in range(30):
            arguments = {"command": "insert", "path": "a", "insert_line": number}
            assert host.call("edit_file", arguments | {"new_str": f"new {number}"})[0]
    assert (root / "a").read_text() == "".join(f"new {number}\n" for number in range(30)) + TEXT


def test_an_answer_that_the_host_has_not_read_does_not_count(home, root):
    (root / "a").write_text(TEXT)
    with bridge(home, root, "legacy") as host:
        read(host, "legacy")
        host.send(request("lines", 2))
        assert select.select([host.process.stdout], [], [], 20)[0]
        host.send(request("lines", 20))
        wait_until(lambda: "after 20" in (root / "a").read_text())
    assert (root / "a").read_text() == with_additions({2, 20})
