"""VS Code and its relatives: the extension, and the setting that tells it where we are."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from ropewalk import wire
from ropewalk.hosts.editor_plugins import editor_folder
from ropewalk.hosts.install import jsonc, vsix
from ropewalk.hosts.install.changes import run
from ropewalk.hosts.install.target import InstallError, Memo, Ropewalk, Target
from ropewalk.platform.endpoint import make_private_folder
from ropewalk.platform.folders import configured_folder, desktop_settings
from ropewalk.platform.processes.shell import command_line

_EXTENSION = "ropewalk.ropewalk"
_KEY = "ropewalk.path"
_MAC_COMMAND = "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code"


class _Edition(NamedTuple):
    """The names of its folders on the desktop, and on the far side of a remote window."""

    desktop: str
    remote: str


EDITIONS = {
    "code": _Edition("Code", ".vscode-server"),
    "code-insiders": _Edition("Code - Insiders", ".vscode-server-insiders"),
    "codium": _Edition("VSCodium", ".vscodium-server"),
    "code-server": None,
}


def targets(us: Ropewalk) -> list[Target]:
    """One for each edition whose command is found."""
    found = {name: command for name in EDITIONS if (command := find_command(name))}
    if not found:
        raise InstallError(
            f"None of {', '.join(EDITIONS)} is on the PATH. Run this in VS Code's own terminal, "
            "or put its `code` command on the PATH."
        )
    return [
        Target(
            _folder(name, command),
            settings=[_Path(us.program)],
            package=_Extension(command, us.program),
        )
        for name, command in found.items()
    ]


def find_command(name: str) -> str | None:
    """An edition's command. On macOS it is not on the PATH until the person puts it there."""
    return shutil.which(name) or (shutil.which(_MAC_COMMAND) if name == "code" else None)


def _folder(name: str, command: str) -> Path:
    """Where `settings.json` is. Remote windows read this setting from the machine's own file."""
    if not (edition := EDITIONS[name]):
        return configured_folder("XDG_DATA_HOME", "~/.local/share") / "code-server/Machine"
    if "/remote-cli/" in command or command.startswith("/mnt/"):  # the latter is Windows', in WSL
        return Path.home() / edition.remote / "data/Machine"
    return desktop_settings() / edition.desktop / "User"


class _Path(NamedTuple):
    """The full path of our command, as a window started from the desktop has another PATH."""

    program: str
    file: str = "settings.json"

    def is_in(self, text: str) -> bool:
        return bool(jsonc.parse(text).get(_KEY) == self.program)

    def add(self, text: str) -> tuple[str, Memo]:
        memo = {"program": self.program, "braces": jsonc.missing_braces(text)}
        if _KEY not in jsonc.parse(text):
            return jsonc.append(text + memo["braces"], (), self.program, _KEY), memo
        text, memo["earlier"] = jsonc.swap(text, (_KEY,), json.dumps(self.program))
        return text, memo

    def remove(self, text: str, memo: Memo) -> str:
        if jsonc.parse(text).get(_KEY, 0) != memo.get("program"):
            return text  # the value is the person's own
        if "earlier" in memo:
            return jsonc.swap(text, (_KEY,), memo["earlier"])[0]
        return jsonc.delete(text, (_KEY,)).removesuffix(memo["braces"])


class _Extension(NamedTuple):
    editor: str
    program: str

    def digest(self) -> str:
        return vsix.file_name(_sources())

    def is_installed(self) -> bool:
        return _EXTENSION in run([self.editor, "--list-extensions"]).split()

    def command(self, *, installing: bool) -> list[str]:
        if not installing:
            return [self.editor, "--uninstall-extension", _EXTENSION]
        if not (built := _built()):
            raise InstallError(
                "This copy of Ropewalk came without a built extension. With Node.js 26 or later, "
                f"this builds and installs it:\n\n"
                f"  {command_line([self.program, 'install', 'vscode', '--build'])}"
            )
        return [self.editor, "--install-extension", str(built), "--force"]


def build_extension() -> None:
    """Builds the extension into the daemon's home, unless there is a build already."""
    if not _built():
        make_private_folder(wire.home_folder())
        try:
            vsix.build(_sources(), Path(wire.home_folder()))
        except vsix.BuildError as error:
            raise InstallError(str(error)) from None


def _built() -> Path | None:
    name = vsix.file_name(sources := _sources())
    for file in (sources / name, Path(wire.home_folder(), name)):
        if file.exists():
            return file
    made = sources.parents[1] / "dist/ropewalk.vsix"  # by `make vsix`, in a checkout
    newest = max(file.stat().st_mtime for file in vsix.source_files(sources))
    return made if made.exists() and made.stat().st_mtime >= newest else None


def _sources() -> Path:
    return Path(editor_folder("vscode"))
