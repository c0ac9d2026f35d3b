"""Real agent hosts, each with a clean environment, a scratch HOME, a dummy key and no network."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import psutil

from tests.harness.home import ROPEWALK, Home, wait_until
from tests.hosts.model import URL, Model

TOOLS = (Path(__file__).parents[2] / ".tools/hosts").resolve()
# What makes each host take the prompt "go" and exit, with no terminal.
_HEADLESS = {
    "claude": ["-p", "go"],
    "opencode": ["run", "go"],
    "pi": ["-p", "go"],
    "codex": ["exec", "--skip-git-repo-check", "go"],
    "gemini": ["-p", "go"],
}
HOSTS = tuple(_HEADLESS)


def merge_json(file, settings):
    file.parent.mkdir(parents=True, exist_ok=True)
    earlier = json.loads(file.read_text()) if file.exists() else {}
    file.write_text(json.dumps(earlier | settings, indent=2))


class Lab:
    """A user who has one host, pointed at the scripted model, and a project at `root`.

    `user` is their HOME, `env` their whole environment, and `home` their daemon's default folder.
    """

    def __init__(self, host):
        self.host = host
        self.folder = Path(tempfile.mkdtemp(prefix="ropewalk-")).resolve()
        self.user, self.root = self.folder / "user", self.folder / "project"
        for folder in (self.user, self.root, self.folder / "tmp"):
            folder.mkdir()
        programs = TOOLS / ("pi" if host == "pi" else "hosts") / "node_modules/.bin"
        assert (programs / host).exists(), "Run `make test-hosts`, which installs the hosts."
        self.env = {
            "HOME": str(self.user),
            "TMPDIR": str(self.folder / "tmp"),
            "PATH": os.pathsep.join([str(programs), str(TOOLS / "env/bin"), os.defpath]),
            "SHELL": "/bin/bash",
            "LC_ALL": "C.UTF-8",
            "TERM": "xterm-256color",
        }
        self.command = [host, *getattr(self, f"_set_up_{host}")()]
        self.home = Home(self.user / ".ropewalk")
        self._numbers = count()
        self._running = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.home:
            self._running.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def ropewalk(self, *arguments):
        """Runs `ropewalk` as this user, in the project and with no network. Gives its output."""
        done = subprocess.run(
            ["unshare", "-rn", ROPEWALK, *map(str, arguments)],
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self, *arguments):
        """Starts the host without a terminal. Leaving its block ends the turn, and waits for it."""
        command = [*self.command, *_HEADLESS[self.host], *arguments]
        return self._begin(Headless, command)

    def start_in_terminal(self, *arguments):
        """Starts the host's own interface in tmux. The test types the prompt."""
        return self._begin(Terminal, [*self.command, *arguments])

    def _begin(self, kind, command):
        run = kind(self, self.folder / f"run{next(self._numbers)}", command)
        self._running.callback(run.close)
        return run

    def _set_up_claude(self):
        off = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"
        self.env |= dict.fromkeys(off, "1")
        self.env |= {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "dummy"}
        settings = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {str(self.root): {"hasTrustDialogAccepted": True}},
        }
        merge_json(self.user / ".claude.json", settings)
        return []

    def _set_up_opencode(self):
        off = (
            "AUTOUPDATE",
            "MODELS_FETCH",
            "LSP_DOWNLOAD",
            "DEFAULT_PLUGINS",
            "SHARE",
            "CLAUDE_CODE",
        )
        self.env |= {f"OPENCODE_DISABLE_{name}": "true" for name in off}
        self.env |= {"npm_config_offline": "true", "npm_config_fetch_retries": "0"}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
            "models": {"m": {}, "gpt-5": {}},
        }
        settings = {"share": "disabled", "model": "mock/m", "provider": {"mock": provider}}
        merge_json(self.user / ".config/opencode/opencode.json", settings)
        return []

    def _set_up_pi(self):
        self.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}
        provider = {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": "dummy"}
        providers = {"mock": provider | {"models": [{"id": "m"}]}}
        merge_json(self.user / ".pi/agent/models.json", {"providers": providers})
        return ["--provider", "mock", "--model", "m"]

    def _set_up_codex(self):
        self.env["MOCK_KEY"] = "dummy"
        (self.user / ".codex").mkdir()
        # Codex's default model would call its tools from JavaScript.
        (self.user / ".codex/config.toml").write_text(f"""\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"
[analytics]
enabled = false
[feedback]
enabled = false
# Or each command would put a `.git` in /tmp for as long as it runs, which other tests would find.
[sandbox_workspace_write]
exclude_slash_tmp = true
[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects."{self.root}"]
trust_level = "trusted"
""")
        return []

    def _set_up_gemini(self):
        self.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL}
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            # After 30 turns it would ask a model that answers in JSON, and wait to ask again.
            "model": {"disableLoopDetection": True},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        merge_json(self.user / ".gemini/settings.json", settings)
        merge_json(self.user / ".gemini/trustedFolders.json", {str(self.root): "TRUST_FOLDER"})
        return ["-m", "gemini-2.5-pro"]


def _kill_tree(pid):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Headless(Model):
    """A host that runs one prompt."""

    def __init__(self, lab, prefix, command):
        super().__init__(prefix.with_suffix(".model"))
        self._log = prefix.with_suffix(".log")
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                self.isolating(command),
                cwd=lab.root,
                env=lab.env | {"PWD": str(lab.root)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o027,
            )

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        try:
            if not error:
                self.send()
                assert self._process.wait(120) == 0, self.output()
        finally:
            self.close()

    def is_running(self):
        return self._process.poll() is None

    def output(self):
        return self._log.read_text(errors="replace")

    def close(self):
        if self.is_running():
            _kill_tree(self._process.pid)
        self._process.wait()
        super().close()


class Terminal(Model):
    """A host's own interface, in a tmux server of its own."""

    def __init__(self, lab, prefix, command):
        super().__init__(prefix.with_suffix(".model"))
        self._env = lab.env
        self._tmux = [TOOLS / "env/bin/tmux", "-u", "-f", os.devnull, "-S", f"{prefix}.tmux"]
        window = ["-x", "140", "-y", "60", "-c", lab.root, "-P", "-F", "#{pane_pid}"]
        self._pid = int(self._run("new-session", "-d", *window, *self.isolating(command)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def is_running(self):
        return self._run("has-session") is not None

    def output(self):
        """The screen, and what has scrolled off it."""
        return self._run("capture-pane", "-p", "-J", "-S", "-") or ""

    def shows(self, text):
        """Waits until a text has been on the screen, and gives the screen."""
        try:
            return wait_until(lambda: text in (screen := self.output()) and screen, 120)
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.output()}") from None

    def type(self, text):
        self._run("send-keys", "-l", text)

    def press(self, *keys):
        self._run("send-keys", *keys)

    def press_until(self, condition, *keys):
        """Presses keys until they take effect: a dialog ignores those that come as it opens."""
        for _ in range(20):
            time.sleep(0.5)
            self.press(*keys)
            with suppress(AssertionError):
                return wait_until(condition, 10)
        raise AssertionError(f"{keys} have no effect on:\n{self.output()}")

    def submit(self, prompt):
        self.type(prompt)
        self.shows(prompt)
        self.press("Enter")

    def close(self):
        if self.is_running():
            _kill_tree(self._pid)
            self._run("kill-server")
        super().close()

    def _run(self, *arguments):
        done = subprocess.run(
            [*self._tmux, *arguments], env=self._env, capture_output=True, text=True
        )
        return None if done.returncode else done.stdout
