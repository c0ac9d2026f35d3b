"""A real Neovim with the plugin, as a person would run it."""

import fcntl
import os
import pty
import shutil
import struct
import subprocess
import tempfile
import termios
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pynvim

from tests.harness.home import ROPEWALK, wait_until

_REPOSITORY = Path(__file__).parents[3]
PLUGIN = _REPOSITORY / "editors/nvim"
NVIM = os.environ.get("ROPEWALK_TEST_NVIM", str(_REPOSITORY / ".tools/nvim/bin/nvim"))


class Neovim:
    """Runs in `folder` against the daemon of `home`. Any thread may use it.

    `config` is Lua that runs before the plugin is set up. With `terminal`, Neovim draws on a pty
    and keys arrive through it; only there does it stop at prompts. `swap` is a folder for swap
    files that outlives it.
    """

    def __init__(
        self, home, folder, *, config="", terminal=False, command=(ROPEWALK, "lsp"), swap=None
    ):
        self._own = Path(tempfile.mkdtemp(prefix="ropewalk-nvim-"))
        self._pty = None
        self.drawn = bytearray()
        if swap:
            config += f"\nvim.o.directory = [[{swap}//]]"
        words = ", ".join(f"[[{word}]]" for word in command)
        (self._own / "init.lua").write_text(
            f"{config}\nvim.opt.runtimepath:prepend([[{PLUGIN}]])\n"
            f"require('ropewalk').setup({{ cmd = {{ {words} }} }})\n"
        )
        env = home.env | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "NVIM_NOTTYFAST": "1"}
        for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
            env[f"XDG_{kind}_HOME"] = str(self._own / kind)
        address = self._own / "rpc"
        arguments = [NVIM, "--listen", address, "-u", self._own / "init.lua", "-i", "NONE"]
        stream = self._open_terminal() if terminal else subprocess.DEVNULL
        self._process = subprocess.Popen(
            arguments if terminal else [*arguments, "--headless"],
            cwd=folder,
            env=env,
            stdin=stream,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )
        if terminal:
            os.close(stream)
        # pynvim runs an event loop, which must not share a thread with anyone else's.
        self._thread = ThreadPoolExecutor(1)
        self._rpc = wait_until(lambda: self._attach(address))
        self.pid = self.lua("return vim.uv.os_getpid()")
        wait_until(lambda: self.lua("return vim.v.vim_did_enter == 1"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def api(self, method, *arguments):
        return self._thread.submit(self._rpc.request, method, *arguments).result()

    def lua(self, code, *arguments):
        return self.api("nvim_exec_lua", code, arguments)

    def command(self, line):
        """Runs an Ex command, and gives its output."""
        return self.api("nvim_exec2", line, {"output": True})["output"]

    def type(self, keys):
        """Presses keys: raw characters on a terminal, and otherwise in `<Esc>` notation."""
        if self._pty is None:
            self.api("nvim_input", keys)
        else:
            os.write(self._pty, keys.encode())

    def open(self, file, options=""):
        """Edits a file, and waits until the daemon has it."""
        name = self.api("nvim_call_function", "fnameescape", [str(file)])
        self.command(f"edit {options} {name}")
        self.settle()

    def settle(self):
        """Waits until the plugin is connected and the daemon has handled all that it sent."""
        wait_until(
            lambda: self.lua("""
                local answered
                require("ropewalk.sync").flush_all()
                require("ropewalk.connection").request("ropewalk/status", {}, function(status)
                  answered = status or false
                end)
                vim.wait(5000, function() return answered ~= nil end, 1)
                return answered
            """),
            seconds=60,
        )

    def lines(self, file=None):
        """The lines of a file's buffer, by default of the current one."""
        buffer = self.api("nvim_call_function", "bufnr", [str(file)]) if file else 0
        return self.api("nvim_buf_get_lines", buffer, 0, -1, True)

    def text(self, file=None):
        """The lines, each with an LF."""
        return "".join(f"{line}\n" for line in self.lines(file))

    def screen(self):
        """What the person sees, without empty rows and without runs of spaces."""
        rows = self.lua("""
            vim.cmd.redraw()
            local rows = {}
            for row = 1, vim.o.lines do
              rows[row] = ""
              for column = 1, vim.o.columns do
                rows[row] = rows[row] .. vim.fn.screenstring(row, column)
              end
            end
            return rows
        """)
        return "\n".join(" ".join(row.split()) for row in rows if row.strip("~ "))

    def option(self, name):
        return self.api("nvim_get_option_value", name, {})

    def is_at_prompt(self):
        mode = self.api("nvim_get_mode")
        return mode["blocking"] and mode["mode"].startswith("r")

    def close(self):
        """Quits without saving."""
        if not self._own.exists():
            return
        if self._process.poll() is None:
            with suppress(OSError, EOFError):
                self.api("nvim_input", r"<Esc><C-\><C-n>:qall!<CR>")
            try:
                self._process.wait(20)
            except subprocess.TimeoutExpired:
                self.kill()
        self._thread.submit(self._rpc.close).result()
        self._thread.shutdown()
        shutil.rmtree(self._own, ignore_errors=True)

    def wait_for_exit(self):
        self._process.wait(20)

    def kill(self):
        """Ends Neovim as a crash would."""
        with suppress(ProcessLookupError):
            os.kill(self.pid, 9)
        self._process.kill()
        self._process.wait()

    def _attach(self, address):
        if not address.exists():
            return None
        with suppress(ConnectionRefusedError):
            return self._thread.submit(pynvim.attach, "socket", path=str(address)).result()

    def _open_terminal(self):
        self._pty, screen = pty.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        threading.Thread(target=self._read_terminal, daemon=True).start()
        return screen

    def _read_terminal(self):
        with suppress(OSError):
            while data := os.read(self._pty, 1 << 16):
                self.drawn += data
        os.close(self._pty)
