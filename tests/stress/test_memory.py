"""The daemon's memory is bounded by its limits, not by what it is given."""

import io
import re
import resource
from pathlib import Path

from ropewalk import wire
from tests.harness.agents import Agent, done, refused
from tests.harness.mcp import bridge

MB = 1 << 20


def memory(home, field="VmRSS"):
    status = Path(f"/proc/{home.status()['pid']}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) << 10


def test_a_100_mb_file_is_viewed_and_edited_in_under_five_times_its_size(own_home, root):
    block, file = (
        b"".join(b"value_%d = compute(%d)\n" % (n, n) for n in range(1000)),
        root / "big.py",
    )
    half = block * (50 * MB // len(block))
    file.write_bytes(half + b"needle = 1\n" + half)
    agent = Agent(own_home, root)
    done(agent.command("view", file, anchor="needle = 1"))
    for number in (1, 2):
        done(agent.replace(file, f"needle = {number}", f"needle = {number + 1}"))
    done(agent.undo(file))
    assert file.read_bytes() == half + b"needle = 2\n" + half
    peak = memory(own_home, "VmHWM")
    print(f"\npeak for a 100 MB file: {peak // MB} MB")
    assert peak < 5 * file.stat().st_size


def test_memory_levels_off_over_many_files(own_home, root, scale):
    agent, text, sizes = (
        Agent(own_home, root),
        "".join(f"def f{n}():\n    return {n}\n" for n in range(300)),
        [],
    )
    for number in range(1, scale(5000, 20_000) + 1):
        file = root / f"{number}.py"
        file.write_text(f"name = {number}\n{text}")
        done(agent.read(file, 1, 2))
        done(agent.replace(file, "name = ", "title = "))
        file.unlink()
        if number % 1000 == 0:
            sizes.append(memory(own_home) // MB)
    print(f"\nMB after each 1,000 files: {sizes}")
    assert sizes[-1] - sizes[2] <= 8


def test_input_past_a_limit_is_refused_under_a_memory_cap(own_home, root):
    agent = Agent(own_home, root)
    done(agent.write("a.txt", "a" * 100_000))
    resource.prlimit(
        own_home.status()["pid"], resource.RLIMIT_DATA, (memory(own_home, "VmData") + 50 * MB,) * 2
    )
    with (root / "huge.txt").open("wb") as file:
        file.truncate(257 * MB)
    assert "256 MiB" in refused(agent.read("huge.txt"), "too_large")
    assert "64 MiB" in refused(agent.write("b.txt", "b" * 65 * MB), "too_large")
    grown = Agent(own_home, root, "legacy").replace("a.txt", "a", "b" * 10_000, replaceAll=True)
    assert "256 MiB" in refused(grown, "too_large")
    with wire.open_channel(str(own_home.path)) as daemon, io.BufferedReader(daemon) as replies:
        daemon.write(wire.framed(b'{"jsonrpc": "2.0", "id": 7, "params": "%b"}' % (b"x" * 65 * MB)))
        assert b"64 MiB" in wire.read_body(replies, wire.read_length(replies))
    with bridge(own_home, root) as host:
        call = {"name": "write_file", "arguments": {"file_path": "b.txt", "content": "b" * 70 * MB}}
        assert "64 MiB" in host.request("tools/call", call)["error"]["message"]
        assert host.call("read_file", {"file_path": "a.txt"})[0]
    assert sorted(path.name for path in root.iterdir()) == ["a.txt", "huge.txt"]
