"""From starting an MCP server to its answer to a first tool call, with the daemon up."""

from tests.benchmarks.speed.peers import FilesystemServer
from tests.benchmarks.speed.timing import figure, interleaved, print_head, print_row
from tests.harness.home import Home
from tests.harness.mcp import bridge


def starting(run):
    columns = ["Until", "Ropewalk", "MCP filesystem server", "Peer / Ropewalk"]
    print_head("Starting an MCP session", columns)
    with run.scratch() as (root, _), Home() as home:
        (file := root / "a.py").write_text("a = 1\n")
        home.run("start")
        servers = []

        def contender(start, tool):
            def prepare():
                while servers:
                    servers.pop().close()
                return first_answer

            def first_answer():
                servers.append(server := start())
                server.request("tools/list")
                return server.call(tool, {"path": str(file)})

            return prepare

        ours, theirs = interleaved(
            [
                contender(lambda: bridge(home, root), "read_file"),
                contender(lambda: FilesystemServer(root), "read_text_file"),
            ],
            run.rounds(15),
            warm_up=1,
        )
        print_row(["The first read", ours, theirs, f"{figure(theirs.median / ours.median)}x"])
        servers.pop().close()
