"""`install`, `uninstall` and `doctor` on people's files. tests/hosts runs the hosts themselves."""

import json
import os
import pty
import signal
import subprocess
import tomllib

import pytest

from tests.harness.home import ROPEWALK, write_tree

FOLDERS = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude"),
    "opencode": ("XDG_CONFIG_HOME", ".config"),
    "pi": ("PI_CODING_AGENT_DIR", ".pi"),
    "codex": ("CODEX_HOME", ".codex"),
    "gemini": ("GEMINI_CLI_HOME", ".gemini"),
    "nvim": ("XDG_DATA_HOME", ".local"),
}


class User:
    """Has a scratch HOME, and on the PATH only what the test puts there."""

    def __init__(self, folder):
        self.home, self.bin = folder / "home", folder / "bin"
        self.home.mkdir()
        self.bin.mkdir()
        self.env = {"HOME": str(self.home), "PATH": str(self.bin)}

    def run(self, *arguments, code=0):
        done = subprocess.run(
            [ROPEWALK, *arguments], env=self.env, input="", capture_output=True, text=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    def has(self, *programs):
        for name in programs:
            (self.bin / name).write_text("#!/bin/sh\nexit 1\n")
            (self.bin / name).chmod(0o755)

    def everything(self):
        """Files, folders and links."""
        return {
            str(path.relative_to(self.home)): (
                path.lstat().st_mode,
                path.read_bytes() if path.is_file() else None,
            )
            for path in self.home.rglob("*")
        }

    def doctor(self, code=0):
        found = json.loads(self.run("doctor", "--json", code=code))
        return {each["name"]: f"{each['state']}: {each['detail']}" for each in found}


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.mark.parametrize("host", FOLDERS)
def test_an_install_can_be_previewed_repeated_and_taken_back(user, host):
    assert "would create" in user.run("install", host, "--dry-run")
    assert not user.everything()
    assert "created" in user.run("install", host)
    installed = user.everything()
    assert {name.partition("/")[0] for name in installed} == {FOLDERS[host][1]}
    assert user.doctor()[host].startswith("connected")
    assert "already" in user.run("install", host)
    assert "would delete" in user.run("uninstall", host, "--dry-run")
    assert user.everything() == installed
    user.run("uninstall", host)
    assert not user.everything()
    assert "nothing to remove" in user.run("uninstall", host)


def test_each_hosts_own_variable_moves_its_folder(user, tmp_path):
    user.env |= {variable: str(tmp_path / "to" / host) for host, (variable, _) in FOLDERS.items()}
    user.env["NVIM_APPNAME"] = "lazy"
    user.run("install", *FOLDERS)
    assert not user.everything()
    assert {path.name for path in (tmp_path / "to").iterdir()} == set(FOLDERS)
    assert (tmp_path / "to/nvim/lazy/site/plugin/ropewalk.lua").exists()
    assert (tmp_path / "to/gemini/.gemini/extensions/ropewalk").exists()


def test_without_a_terminal_bare_install_takes_the_hosts_that_it_finds(user):
    assert "Name one of: claude" in user.run("install", code=1)
    user.has("gemini", "nvim")
    assert user.doctor()["gemini"] == "not connected: Run `ropewalk install gemini`."
    assert "?" not in user.run("install")
    assert sorted(os.listdir(user.home)) == [".gemini", ".local"]
    assert user.doctor()["codex"] == "not found: "


def test_on_a_terminal_bare_install_asks_about_each(user):
    user.has("gemini", "nvim")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n\n")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    subprocess.run([ROPEWALK, "install"], env=user.env, check=True, **streams)
    assert b"Connect Gemini CLI? [Y/n]" in os.read(keyboard, 4096)
    assert os.listdir(user.home) == [".local"]
    os.close(keyboard)
    os.close(terminal)


def test_other_peoples_files_are_neither_overwritten_nor_removed(user):
    loader = ".local/share/nvim/site/plugin/ropewalk.lua"
    write_tree(user.home, {loader: "-- mine", ".claude/skills/ropewalk/SKILL.md": "mine"})
    before = user.everything()
    assert "was not made by Ropewalk" in user.run("install", "nvim", "claude", code=1)
    assert user.doctor()["claude"].startswith("connected")
    user.run("uninstall", "nvim", "claude")
    assert user.everything() == before


def test_install_mends_what_doctor_finds_and_clears_away_an_older_versions_files(user):
    user.run("install", "gemini")
    installed = user.everything()
    folder = user.home / ".gemini"
    receipt = json.loads((folder / ".ropewalk-install.json").read_text())
    receipt["files"].append("extensions/ropewalk/old.js")
    write_tree(folder, {".ropewalk-install.json": json.dumps(receipt), receipt["files"][-1]: "1"})
    (folder / "extensions/ropewalk/hooks/hooks.json").write_text("{")
    assert "was changed. Run `ropewalk install gemini`" in user.doctor(code=1)["gemini"]
    user.run("install", "gemini")
    assert user.everything() == installed


@pytest.mark.parametrize(
    ("host", "file", "text", "mend"),
    [
        ("claude", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("claude", ".claude/settings.json", '{"enabledPlugins": {"ropewalk@skills-dir": false}}', "plugin enable"),
        ("gemini", ".gemini/settings.json", '// off\n{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "features enable hooks"),
    ],
)  # fmt: skip
def test_a_setting_that_switches_us_off_is_named_and_left_alone(user, host, file, text, mend):
    write_tree(user.home, {file: text})
    assert mend in user.run("install", host)
    assert mend in user.doctor(code=1)[host]
    assert (user.home / file).read_text().startswith(text)


def test_doctor_reports_on_the_daemon(user, own_home, root):
    user.env["ROPEWALK_HOME"] = str(own_home.path)
    assert user.doctor()["daemon"].startswith("idle")
    own_home.run("log", cwd=root)
    pid = own_home.status()["pid"]
    assert user.doctor()["daemon"].startswith(f"running: Process {pid}")
    os.kill(pid, signal.SIGSTOP)
    try:
        assert f"kill -CONT {pid}" in user.doctor(code=1)["daemon"]
    finally:
        os.kill(pid, signal.SIGCONT)
    (own_home.path / "settings.toml").write_text("deny = 1")
    assert "settings.toml cannot be used" in user.doctor(code=1)["daemon"]


THEIR_HOOK = (
    '[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "guard"\n'
)
CONFIGS = {
    "empty": "",
    "comment only": "# mine",
    "comments": '# top\nmodel = "m"  # why\n\n[tui]\n# theme = "x"\n\n\n',
    "no final newline": '[tui]\ntheme = "x"',
    "crlf and bom": '\ufeffmodel = "m"\r\n[tui]\r\ntheme = "é"\r\n',
    "headers in values": 'notes = """\n[hooks]\n# x"""\nrows = [\n[1],\n["a"]\n]\n',
    "own hooks": THEIR_HOOK + '[hooks.state."x:stop:0:0"]\ntrusted_hash = "sha256:0"\n',
}


@pytest.mark.parametrize("text", CONFIGS.values(), ids=CONFIGS)
def test_codexs_configuration_keeps_its_bytes(user, text):
    write_tree(user.home, {".codex/config.toml": text})
    (file := user.home / ".codex/config.toml").chmod(0o600)
    before = user.everything()
    user.run("install", "codex")
    now = file.read_bytes().decode()
    assert now.startswith(text)
    assert "hook.py" in str(tomllib.loads(now.lstrip("\ufeff"))["hooks"]["PreToolUse"][-1])
    assert "\r\n" not in text or now.count("\n") == now.count("\r\n")
    assert "already" in user.run("install", "codex")
    user.run("uninstall", "codex")
    assert user.everything() == before


@pytest.mark.parametrize(
    "text",
    [
        '{"hooks":{"Stop":[{"hooks":[]}]}}',
        '{\r\n\t"hooks": {\r\n\t\t"PreToolUse": [\r\n\t\t\t{"hooks": []}\r\n\t\t],\r\n\t\t"Stop": []\r\n\t}\r\n}',
    ],
)
def test_codexs_hooks_go_where_the_person_keeps_theirs(user, text):
    write_tree(user.home, {".codex/hooks.json": text})
    before = user.everything()
    user.run("install", "codex")
    hooks = json.loads((user.home / ".codex/hooks.json").read_text())["hooks"]
    for event, theirs in json.loads(text)["hooks"].items():
        assert hooks[event][:-1] == theirs
    assert list(tomllib.loads((user.home / ".codex/config.toml").read_text())["hooks"]) == ["state"]
    assert "already" in user.run("install", "codex")
    user.run("uninstall", "codex")
    assert user.everything() == before


def test_uninstall_keeps_later_changes_and_the_trust_in_a_hook_that_moves_up(user):
    write_tree(user.home, {".codex/config.toml": 'model = "m"\n'})
    file = user.home / ".codex/config.toml"
    user.run("install", "codex")
    later = f'\n# mine\n{THEIR_HOOK}[hooks.state."{file}:pre_tool_use:%d:0"]\ntrusted_hash = "h"\n'
    file.write_text(file.read_text().replace('"m"', '"n"') + later % 1)
    assert "already" in user.run("install", "codex")
    user.run("uninstall", "codex")
    assert file.read_text() == 'model = "n"\n' + later % 0


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_linked_settings_file_stays_linked(user, link):
    write_tree(user.home, {"dotfiles/codex.toml": "# mine\n", ".codex/AGENTS.md": ""})
    link(user.home / "dotfiles/codex.toml", user.home / ".codex/config.toml")
    before = user.everything()
    user.run("install", "codex")
    assert "hook.py" in (user.home / "dotfiles/codex.toml").read_text()
    user.run("uninstall", "codex")
    assert user.everything() == before


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.toml", "model = \n", "line 1"),
        ("config.toml", "hooks = 3\n", "must hold tables"),
        ("config.toml", "[hooks]\nStop = []\n", "inline"),
        ("config.toml", b"\xff\x00\x01", "line 1"),
        ("hooks.json", '{\n"hooks": {', "line 2"),
        ("hooks.json", "[]", "JSON object"),
        (".ropewalk-install.json", '{"files": ["../.bashrc"]}', "outside its folder"),
    ],
)
def test_a_broken_file_is_refused_and_nothing_is_touched(user, file, content, cause):
    write_tree(user.home / ".codex", {file: content})
    before = user.everything()
    refusal = user.run("install", "codex", code=1)
    assert str(user.home / ".codex" / file) in refusal and cause in refusal
    assert user.everything() == before


@pytest.fixture
def vscode_user(user):
    """Has a `code` that only keeps a list, and a built extension. tests/install runs the real ones."""
    from ropewalk.hosts.editor_plugins import editor_folder
    from ropewalk.hosts.install import vsix

    listed = user.bin / "extensions"
    listed.touch()
    user.has("code")
    (user.bin / "code").write_text(f"""#!/bin/sh
case $1 in
--list-extensions) /bin/cat {listed};;
--install-extension) test -f "$2" && echo ropewalk.ropewalk > {listed};;
--uninstall-extension) : > {listed};;
esac""")
    user.env["ROPEWALK_HOME"] = str(user.bin)
    (user.bin / vsix.file_name(user.home / editor_folder("vscode"))).touch()
    return user


OURS = f'"ropewalk.path": "{ROPEWALK}"'
SETTINGS = [
    (None, "{\n    OURS\n}\n"),
    ("", "{\n    OURS\n}\n"),
    ("// later", "// later\n{\n    OURS\n}\n"),
    ("{}", "{OURS}"),
    ('{"a": [1,], "u": "http://x/*"}', '{"a": [1,], "u": "http://x/*",OURS}'),
    ('{\n  "a": 1 // one\n  // "b": 2,\n}\n', '{\n  "a": 1, // one\n  OURS\n  // "b": 2,\n}\n'),
    ('\ufeff/* { */ {\r\n\t"a": {"b": 1},\r\n}', '\ufeff/* { */ {\r\n\t"a": {"b": 1},\r\n\tOURS,\r\n}'),
    ('{"x": {"ropewalk.path": 1} /* c */}', '{"x": {"ropewalk.path": 1},OURS /* c */}'),
    ('{\n  "ropewalk.path": "~/old", // mine\n}', "{\n  OURS, // mine\n}"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), SETTINGS)
def test_vscodes_settings_keep_their_bytes(vscode_user, text, expected):
    file = vscode_user.home / ".config/Code/User/settings.json"
    write_tree(vscode_user.home, {} if text is None else {file: text})
    before = vscode_user.everything()
    vscode_user.run("install", "vscode")
    assert file.read_bytes().decode() == expected.replace("OURS", OURS)
    assert "already" in vscode_user.run("install", "vscode")
    vscode_user.run("uninstall", "vscode")
    assert vscode_user.everything() == before
    assert not (vscode_user.bin / "extensions").read_text()


def test_vscode_is_not_touched_if_its_settings_are_broken_or_its_command_fails(vscode_user):
    file = vscode_user.home / ".config/Code/User/settings.json"
    write_tree(vscode_user.home, {file: '{\n"a": 1\n"b": 2}'})
    assert "line 3" in vscode_user.run("install", "vscode", code=1)
    assert not (vscode_user.bin / "extensions").read_text()
    file.write_text("{}")
    vscode_user.has("code")
    assert "--install-extension" in vscode_user.run("install", "vscode", code=1)
    assert os.listdir(file.parent) == ["settings.json"] and file.read_text() == "{}"
