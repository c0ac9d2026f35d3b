"""Starting an MCP session. The SDK takes most of a second to import, so that is done only once."""

import os
import sys
import threading
import zlib
from typing import Any

from ropewalk import wire
from ropewalk.bridge.client import Client
from ropewalk.bridge.mcp.beside import BesideClient
from ropewalk.platform.files import file_status
from ropewalk.platform.paths import join_path
from ropewalk.platform.processes.warm_start import run_warm, stay_warm


def start_mcp(settings: dict[str, Any], beside: str | None, *, follows_roots: bool) -> int:
    """Serves one session on standard input and output, and gives the exit status."""
    request = {"settings": settings, "beside": beside, "follows_roots": follows_roots}
    home = wire.home_folder()
    if (status := run_warm(address := _warm_address(home), request)) is not None:
        return status
    starting = threading.Thread(target=_start_daemon, args=[settings], daemon=True)
    starting.start()
    from ropewalk.bridge.mcp.server import load_all

    load_all()
    # A session does not wait for a slow daemon. The next one will leave the warm process.
    starting.join(0.2)
    if not starting.is_alive() and (daemon := wire.daemon_pid(home)):
        stay_warm(address, _serve, daemon)
    _serve(request)
    return 0


def _warm_address(home: str) -> str:
    """Another installation, or this one once it is upgraded, has a warm process of its own."""
    code = f"{sys.executable} {os.path.dirname(__file__)} {file_status(__file__).st_ctime_ns}"
    return join_path(home, f"mcp-{zlib.crc32(os.fsencode(code)):08x}")


def _start_daemon(settings: dict[str, Any]) -> None:
    with Client(settings) as client:
        client.warm_up()


def _serve(request: dict[str, Any]) -> None:
    from ropewalk.bridge.mcp.server import serve_mcp

    settings, beside = request["settings"], request["beside"]
    with BesideClient(settings, beside) if beside else Client(settings) as client:
        threading.Thread(target=client.warm_up, daemon=True).start()
        serve_mcp(client, follows_roots=request["follows_roots"])
