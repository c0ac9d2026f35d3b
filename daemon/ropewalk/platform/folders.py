"""Where other programs keep their settings."""

import os
import sys
from pathlib import Path

from ropewalk.platform.paths import absolute_path, expand_user


def configured_folder(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else the default."""
    return Path(absolute_path(expand_user(os.environ.get(variable) or default)))


def desktop_settings() -> Path:
    """The folder in which a desktop program such as VS Code has its own."""
    if sys.platform == "win32":
        return configured_folder("APPDATA", "~/AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return configured_folder("XDG_CONFIG_HOME", "~/.config")


def neovim_data() -> Path:
    """What Neovim calls `stdpath("data")`."""
    name = os.environ.get("NVIM_APPNAME") or "nvim"
    if sys.platform == "win32":
        local = configured_folder("LOCALAPPDATA", "~/AppData/Local")
        return configured_folder("XDG_DATA_HOME", str(local)) / f"{name}-data"
    return configured_folder("XDG_DATA_HOME", "~/.local/share") / name
