"""Puts the VS Code extension into wheels and source distributions.

Where it cannot be built, the package still installs, and `ropewalk install vscode --build` makes it
later from the sources that every wheel carries.
"""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ExtensionHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        vsix = runpy.run_path(f"{self.root}/daemon/ropewalk/hosts/install/vsix.py")
        folder = Path(self.root, "editors/vscode")
        place = "ropewalk/vscode" if self.target_name == "wheel" else "editors/vscode"
        included = build_data["force_include"]
        for file in vsix["source_files"](folder):
            included[str(file)] = f"{place}/{file.relative_to(folder).as_posix()}"
        built = folder / vsix["file_name"](folder)  # a source distribution has it here
        try:
            built = built if built.exists() else vsix["build"](folder, Path(self._scratch.name))
        except vsix["BuildError"] as error:
            self.app.display_warning(f"The VS Code extension is left out. {error}")
        else:
            included[str(built)] = f"{place}/{built.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
