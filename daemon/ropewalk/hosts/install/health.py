"""What `ropewalk doctor` finds. It changes nothing, and starts no daemon."""

from contextlib import closing
from typing import Literal, NamedTuple

from ropewalk import wire
from ropewalk.bridge.connection import Connection
from ropewalk.bridge.launch import find_daemon
from ropewalk.edits.refusal import Refusal
from ropewalk.hosts.install.changes import is_installed, plan_install
from ropewalk.hosts.install.table import HOSTS, is_found
from ropewalk.hosts.install.target import InstallError, Ropewalk
from ropewalk.workspace.settings import SettingsFile


class Finding(NamedTuple):
    """The state of the daemon or of a host, and a sentence about it or about how to mend it."""

    name: str
    state: Literal["running", "idle", "connected", "not connected", "not found", "broken"]
    detail: str = ""


def check_daemon() -> Finding:
    """Whether the daemon answers, and which editors it serves."""
    home = wire.home_folder()
    try:
        SettingsFile(home).read()
        if not (daemon := find_daemon(home)):
            return Finding("daemon", "idle", "It starts when an agent or an editor needs it.")
        with closing(Connection(daemon, home)) as connection:
            status = connection.request("ropewalk/status")
    except (OSError, EOFError, Refusal) as error:
        return Finding("daemon", "broken", str(error) or f"It hung up. See {home}/daemon.log.")
    if status["version"] != wire.VERSION:
        versions = f"It is version {status['version']}, and this command {wire.VERSION}."
        return Finding("daemon", "broken", f"{versions} Run `ropewalk stop`.")
    editors = ", ".join(editor["name"] for editor in status["editors"]) or "none"
    return Finding("daemon", "running", f"Process {status['pid']} in {home}. Editors: {editors}.")


def check_host(name: str, us: Ropewalk) -> Finding:
    """Whether the host has all that `install` would give it now, and has not switched it off."""
    mend = f"Run `ropewalk install {name}`."
    try:
        targets = HOSTS[name].targets(us)
    except InstallError:
        return Finding(name, "not found")
    if not (installed := list(filter(is_installed, targets))):
        return (
            Finding(name, "not connected", mend) if is_found(name) else Finding(name, "not found")
        )
    try:
        for target in installed:
            if due := [change for change in plan_install(target) if change.verb]:
                what = "The extension" if due[0].verb == "run" else due[0].subject
                how = "is missing" if due[0].verb == "create" else "is out of date or was changed"
                return Finding(name, "broken", f"{what} {how}. {mend}")
            if obstacles := target.obstacles():
                return Finding(name, "broken", " ".join(obstacles))
    except (InstallError, OSError) as error:
        return Finding(name, "broken", str(error))
    return Finding(name, "connected", ", ".join(str(target.folder) for target in installed))
