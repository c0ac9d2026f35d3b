"""An editor in a tmux server of its own, set up with the lines that docs/editors.md gives."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from tests.editors.nvim.driver import NVIM
from tests.harness.home import ROPEWALK, wait_until

_REPOSITORY = Path(__file__).parents[3]
_TOOLS = _REPOSITORY / ".tools/helix/bin"
# For each editor, its program, its settings file, and the language of that file's code block.
_EDITORS = {
    "helix": (_TOOLS / "hx", "helix/languages.toml", "toml"),
    "neovim": (NVIM, "nvim/init.lua", "lua"),
}
NAMES = list(_EDITORS)


class TerminalEditor:
    """Both editors enter insert mode with `i`, leave it with Escape, and save with `:w`."""

    def __init__(self, name, home, file):
        program, settings, language = _EDITORS[name]
        self._folder = tempfile.TemporaryDirectory(prefix="ropewalk-", ignore_cleanup_errors=True)
        own = Path(self._folder.name)
        manual = (_REPOSITORY / "docs/editors.md").read_text()
        (own / "CONFIG" / settings).parent.mkdir(parents=True)
        (own / "CONFIG" / settings).write_text(
            re.search(rf"(?s)```{language}\n(.*?)```", manual)[1]
        )
        self._env = home.env | {
            "HOME": str(own),
            "LC_ALL": "C.UTF-8",
            "PATH": os.pathsep.join([str(Path(ROPEWALK).parent), os.defpath]),
            **{
                f"XDG_{kind}_HOME": str(own / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")
            },
        }
        self._tmux = [_TOOLS / "tmux", "-u", "-f", os.devnull, "-S", own / "socket"]
        self._home = home
        self._run("new-session", "-d", "-x", "120", "-y", "30", "-c", file.parent, program, file)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run("kill-server")
        self._folder.cleanup()  # the editor may still be writing its state there

    def screen(self):
        return self._run("capture-pane", "-p")

    def shows(self, text):
        """Waits until a text is on the screen."""
        try:
            return wait_until(lambda: text in self.screen())
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.screen()}") from None

    def type(self, keys):
        self._run("send-keys", "-l", keys)

    def press(self, key):
        self._run("send-keys", key)

    def wait_for_buffer(self, *, unsaved):
        """Waits until the daemon knows the one buffer, in that state."""

        def is_known():
            editors = (self._home.status() or {}).get("editors", [])
            return [(e["plugin"], e["buffers"], e["unsaved"]) for e in editors] == [
                (False, 1, unsaved)
            ]

        wait_until(is_known)

    def _run(self, *arguments):
        return subprocess.check_output([*self._tmux, *arguments], env=self._env, text=True)
