"""What `ropewalk doctor` finds. It changes nothing, and starts no daemon."""

import os
import re
import subprocess
from contextlib import closing, suppress
from typing import Literal, NamedTuple

from ropewalk import wire
from ropewalk.analysis.servers.programs import Program, find_program
from ropewalk.analysis.servers.table import TRAITS, Traits
from ropewalk.bridge.connection import Connection, version_mismatch
from ropewalk.bridge.launch import find_daemon
from ropewalk.edits.refusal import Refusal
from ropewalk.hosts.install.changes import is_installed, plan_install
from ropewalk.hosts.install.table import HOSTS, is_found
from ropewalk.hosts.install.target import InstallError, Ropewalk
from ropewalk.platform.spelling import is_too_wide, resolved_path
from ropewalk.workspace.disk.repositories import repository_of
from ropewalk.workspace.settings import SettingsFile


class Finding(NamedTuple):
    """The state of the daemon or of a host, and a sentence about it or about how to mend it."""

    name: str
    state: Literal["running", "idle", "connected", "not connected", "found", "not found", "broken"]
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
    if mismatch := version_mismatch(status["version"]):
        return Finding("daemon", "broken", mismatch)
    editors = ", ".join(editor["name"] for editor in status["editors"]) or "none"
    return Finding("daemon", "running", f"Process {status['pid']} in {home}. Editors: {editors}.")


def check_servers() -> list[Finding]:
    """For each language server, the program that would be started for the current folder."""
    home, findings = wire.home_folder(), []
    folder = resolved_path(".")
    root = repository_of(folder) or folder
    roots = [] if is_too_wide(root) else [root]
    try:
        rows = SettingsFile(home).read().servers
    except Refusal:  # `check_daemon` says why
        return []
    for name, row, allowed in rows:
        least = TRAITS.get(name, Traits()).least_version
        if not row.enabled or (allowed is not None and root not in allowed):
            findings.append(Finding(name, "not connected", "The settings switch it off here."))
        elif not (program := find_program(row, root, roots)):
            is_inside = find_program(row, root, ())
            how = f"{is_inside.command[0]} is in the project, so" if is_inside else ""
            detail = how and f"{how} only `command` under [servers.{name}] in the settings runs it."
            findings.append(Finding(name, "not found", detail))
        elif least and _major_version(program) < least:
            detail = f"{program.command[0]} is no language server before version {least}."
            findings.append(Finding(name, "not found", detail))
        else:
            kinds = " ".join(row.languages)
            findings.append(Finding(name, "found", f"{program.command[0]}, for {kinds}"))
    return findings


def _major_version(program: Program) -> int:
    with suppress(OSError, subprocess.SubprocessError):
        env = dict(os.environ, PATH=program.search_path)
        said = subprocess.check_output(
            [program.command[0], "--version"], cwd="/", env=env, timeout=20
        )
        return int(found[0]) if (found := re.search(rb"\d+", said)) else 0
    return 0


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
