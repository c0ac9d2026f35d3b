"""A real code-server with the built extension, in a folder of its own."""

import json
import os
import re
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.harness.home import ROPEWALK, tree, wait_until, write_tree

REPOSITORY = Path(__file__).resolve().parents[4]
PROGRAMS = REPOSITORY / ".tools/code-server/bin"
DISCARD_TAB = "F4"

# All that bears on typing, tabs and git is left at its default.
SETTINGS = {
    # The desktop's default. A browser saves after a second, and would have no unsaved work.
    "files.autoSave": "off",
    # These would use the network, or fill the window.
    "extensions.ignoreRecommendations": True,
    "json.schemaDownload.enable": False,
    "telemetry.telemetryLevel": "off",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


class CodeServer:
    """Listens on a free loopback port until the block ends."""

    def __init__(self, folder, home):
        self._data = folder / "data"
        self._log = folder / "code-server.log"
        # The launcher runs the first `node` on the PATH, and only its own is new enough.
        path = [PROGRAMS, Path(ROPEWALK).parent, os.environ["PATH"]]
        self._env = {
            **home.env,
            **{f"XDG_{k}_HOME": str(folder / k) for k in ("CONFIG", "DATA", "STATE", "CACHE")},
            "HOME": str(folder),
            "PATH": os.pathsep.join(map(str, path)),
            "SHELL": "/bin/sh",
            "EXTENSIONS_GALLERY": "{}",
        }
        # Extensions get the PATH of a login shell.
        (folder / ".profile").write_text(f"export PATH={shlex.quote(self._env['PATH'])}\n")
        self._command = [
            PROGRAMS / "code-server",
            *("--user-data-dir", self._data, "--extensions-dir", folder / "extensions"),
        ]

    def __enter__(self):
        self._write("User/settings.json", SETTINGS)
        discard = {"key": DISCARD_TAB, "command": "workbench.action.revertAndCloseActiveEditor"}
        self._write("User/keybindings.json", [discard])
        self.configure({})
        install = [*self._command, "--install-extension", REPOSITORY / "dist/ropewalk.vsix"]
        subprocess.run(install, env=self._env, check=True, capture_output=True)
        off = ("telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy")
        options = ["--bind-addr", "127.0.0.1:0", "--auth", "none", *(f"--disable-{o}" for o in off)]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*self._command, *options],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def url(self, workspace):
        listening = re.compile(r"HTTP server listening on (\S+)\n")
        address = wait_until(lambda: listening.search(self._log.read_text()), 90)[1]
        return f"{address}?folder={workspace}"

    def configure(self, settings):
        """Replaces the settings of the machine, which a running window takes up."""
        self._write("Machine/settings.json", settings)

    def has_backed_up(self, text):
        """Whether a reload would bring back unsaved work that ends in this text."""
        with suppress(FileNotFoundError):  # a backup is being renamed into place
            backups = tree(self._data / "User/Backups").values()
            return any(backup.endswith(text.encode()) for backup in backups)
        return False

    def _write(self, name, value):
        write_tree(self._data, {name: json.dumps(value)})
