"""Secret files, hosts' settings, and the person's `allow` and `deny`."""

import os
import re

import pytest

from ropewalk.workspace.workspace import Workspace
from tests.harness.agents import DIALECTS, Agent, done, refused
from tests.harness.home import tree, write_tree
from tests.harness.lsp import PluginEditor

TOKEN = "hunter2"
TEXT = f"key={TOKEN}\n"
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{TOKEN}\n-----END OPENSSH PRIVATE KEY-----\n"
CERTIFICATE = "-----BEGIN CERTIFICATE-----\nkey\n-----END CERTIFICATE-----\n"

SECRET_NAMES = """.env .ENV .env.local app/.env.production .env-test .envrc prod.env .env.bak id_rsa
    .ssh/work .aws/credentials .netrc .git-credentials .pypirc credentials.json config/master.key
    .docker/config.json .kube/config store.p12 .codex/auth.json"""
SECRETS = dict.fromkeys(SECRET_NAMES.split(), TEXT) | {
    "deploy": KEY,
    "tls/server.key": KEY,
    "tls/both.pem": CERTIFICATE * 200 + KEY,
    "account.json": f'{{"private_key": "-----BEGIN PRIVATE KEY-----\\n{TOKEN}"}}\n',
    ".npmrc": f"//example.com/:_authToken={TOKEN}\n",
}
ORDINARY_NAMES = """credentials.py src/credentials.ts credentials/index.js secrets.py .env.example
    .env.local.sample example.env env.py .env/lib/site.py id_rsa.pub .ssh/config en.key CLAUDE.md
    .claude/CLAUDE.md .claude/worktrees/w/src/a.py .cursor/rules/a.mdc .vscode/launch.json
    .github/workflows/ci.yml settings.json src/hooks/a.ts .env.dist .env.example-prod .env_sample
    .env.defaults defaults.env app-example.env client_secret_schema.json .env.d.ts
    locales/en/credentials.json src/i18n/secrets.json .claude/agent-memory/tester/MEMORY.md"""
ORDINARY = dict.fromkeys(ORDINARY_NAMES.split(), "key\n") | {
    "ca.pem": CERTIFICATE,
    "server.key.example": f"{KEY}key\n",
    "server.sample.pem": f"{KEY}key\n",
    "keys.md": f"# A key looks like this\n```\n{KEY}```\n",
    ".yarnrc.yml": 'key: 1\nnpmAuthToken: "${NPM_TOKEN}"\n',
    "test_keys.py": f'key = """\n{KEY}"""\n',
    ".npmrc": "key=1\n//example.com/:_authToken=${NPM_TOKEN}\n",
}
HOST_SETTINGS = """.claude/settings.json .claude/settings.local.json .CLAUDE/Settings.json .mcp.json
    .claude/hooks/a.sh .claude/skills/a/SKILL.md .claude/agents/a.md sub/.claude/settings.json
    .claude/worktrees/w/.claude/settings.json .codex/config.toml .codex/hooks.json
    .codex/rules/default.rules .cursor/mcp.json .cursor/hooks.json .cursor/permissions.json
    .cursorignore opencode.json opencode.jsonc .opencode/plugins/a.js .gemini/settings.json
    .gemini/policies/a.toml .pi/settings.json .pi/extensions/a.ts .vscode/settings.json
    .vscode/mcp.json a.code-workspace .github/hooks/a.json .github/agents/a.agent.md"""


def move(source, destination):
    return f"*** Update File: {source}\n*** Move to: {destination}\n@@\n+x\n"


def assert_closed(agent, path):
    """No tool shows or changes the file."""
    results = [
        agent.read(path),
        agent.call("outline", path),
        agent.call("search", path, query="key"),
        agent.write(path, "x\n"),
        agent.apply(f"*** Update File: {path}\n@@\n-key=hunter\n+x\n"),
        agent.apply(f"*** Delete File: {path}\n"),
        agent.apply(move(path, "plain.txt")),
    ]
    for result in results:
        assert TOKEN not in refused(result, "protected_path"), path
    assert TOKEN not in done(agent.client.call("search", {"query": "hunter"})).text


def test_secret_files_are_closed_to_every_tool(own_home, root):
    write_tree(root, SECRETS)
    agent, before = Agent(own_home, root, "apply_patch"), tree(root)
    for path in SECRETS:
        assert_closed(agent, path)
    assert tree(root) == before
    assert not any(TOKEN.encode() in data for data in tree(own_home.path).values())


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_secret_file_is_not_made(home, root, dialect):
    agent = Agent(home, root, dialect)
    refused(agent.write(".env", TEXT), "protected_path")
    refused(agent.write("new.pem", KEY), "protected_path")
    assert tree(root) == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[(name, KEY) for name in ("ios_dist.pem", "example.com.key", "sample-app.key")],
        *[(name, TEXT) for name in ("schema-registry.env", "template-api.jks", "dist.p12")],
        *[(name, TEXT) for name in ("#.env#", "..env.swp", ".env.swp", "credentials copy.json")],
        *[(name, TEXT) for name in ("terraform.tfstate.1700000000.backup", ".dev.vars.staging")],
        *[(name, TEXT) for name in ("config/credentials/production.key", "prod.kubeconfig")],
        *[(name, TEXT) for name in (".s3cfg", ".dockercfg", ".authinfo", ".vault_pass")],
        ("wide.pem", KEY.encode("utf-16")),
        ("account.json", SECRETS["account.json"].encode("utf-16")),
        (".npmrc", SECRETS[".npmrc"].encode("utf-16")),
        (".npmrc.bak", SECRETS[".npmrc"]),
        (".yarnrc.yml", f"npmAuthToken: {TOKEN}\n"),
        ("both.pem.old", CERTIFICATE * 20 + KEY),
        ("deploy", f"# for staging\n{KEY}"),
        ("exported", f"Bag Attributes\n    localKeyID: 01\nKey Attributes: <No Attributes>\n{KEY}"),
        ("ssh2", f"---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\n{TOKEN}\n"),
        ("putty", f"PuTTY-User-Key-File-3: ssh-rsa\n{TOKEN}\n"),
        ("keys.txt", f"# public key: age1abc\nAGE-SECRET-KEY-1{TOKEN}\n"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_secrets_as_people_name_and_save_them(home, root, name, text):
    write_tree(root, {name: text})
    assert_closed(Agent(home, root, "apply_patch"), name)


def test_ordinary_files_are_open(home, root):
    write_tree(root, ORDINARY)
    agent = Agent(home, root, "legacy")
    for path in ORDINARY:
        assert "key" in done(agent.call("search", path, query="key")).text
        done(agent.call("edit", path, appendContent="more"))
    done(agent.call("search", "credentials", query="key"))


@pytest.mark.parametrize(
    ("file", "link", "make"),
    [
        (".env", "notes.txt", os.symlink),
        (".env", "notes.txt", os.link),
        ("deep/er/.env", "other/notes.txt", os.link),
        ("conf/values", ".env", os.symlink),
        ("conf/values", "app/.env", os.link),
    ],
)
def test_a_link_does_not_disguise_a_secret(home, root, file, link, make):
    write_tree(root, {file: TEXT, "twin": "a\n"})
    os.link(root / "twin", root.parent / "twin")
    agent = Agent(home, root, "apply_patch")
    done(agent.read("twin"))  # so that the daemon has looked for links before this one is made
    (root / link).parent.mkdir(exist_ok=True)
    make(root / file, root / link)
    assert_closed(agent, file)
    assert_closed(agent, link)


def test_a_link_does_not_make_an_example_secret(home, root):
    write_tree(root, {".env.example": "a\n"})
    (root / ".env").symlink_to(".env.example")
    done(Agent(home, root, "exact").replace(".env.example", "a", "b"))


@pytest.mark.parametrize(("name", "text"), [(".env", TEXT), ("new.txt", KEY)])
def test_an_unsaved_buffer_is_closed_too(home, root, name, text):
    with PluginEditor(home) as editor:
        editor.load(root / name, unsaved=text)
        assert_closed(Agent(home, root, "apply_patch"), name)
        editor.request("shutdown")


def test_hosts_settings_are_read_and_never_changed(home, root):
    agent = Agent(home, root, "apply_patch")
    write_tree(root, {"plain": "a\n"})
    for path in HOST_SETTINGS.split():
        refused(agent.write(path, "x\n"), "protected_path")
        refused(agent.apply(move("plain", path)), "protected_path")
        write_tree(root, {path: "a\n"})
        done(agent.read(path))
        refused(agent.change_lines(path, 1, ["a"], ["b"]), "protected_path")
        refused(agent.apply(f"*** Delete File: {path}\n"), "protected_path")
        refused(agent.apply(move(path, "away")), "protected_path")
    expected = {root / path for path in ["plain", *HOST_SETTINGS.split()]}
    assert {file.read_bytes() for file in expected} == {b"a\n"}
    assert {root / path for path in tree(root)} <= expected


@pytest.mark.parametrize(
    ("link", "target", "written"),
    [
        (".claude", "shared", "shared/settings.json"),
        (".mcp.json", "shared/servers.json", "shared/servers.json"),
        (".cursor/hooks.json", "shared/h.json", "shared/h.json"),
        ("innocent", ".codex", "innocent/config.toml"),
        (".git", "shared", "shared/hooks/pre-commit"),
    ],
)
def test_a_link_does_not_open_hosts_settings(home, root, link, target, written):
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to(root / target)
    refused(Agent(home, root).write(written, "x\n"), "protected_path")


@pytest.mark.parametrize("path", [".env", "[a]{b,c}/.env", ".claude/settings.json"])
def test_the_refusal_says_what_allows_the_file(own_home, root, path):
    agent = Agent(own_home, root)
    text = refused(agent.write(path, "a\n"), "protected_path")
    line, settings = re.search(r"`(.*)` in (.*)\.\n", text).groups()
    with open(settings, "w") as file:
        file.write(line)
    done(agent.write(path, "a\n"))
    refused(agent.write("other/.env", "a\n"), "protected_path")
    os.unlink(settings)
    refused(agent.undo(path), "protected_path")


def test_a_person_may_undo_a_change_to_hosts_settings(own_home, root):
    (own_home.path / "settings.toml").write_text('allow = [".mcp.json"]')
    done(Agent(own_home, root).write(".mcp.json", "{}\n"))
    (own_home.path / "settings.toml").unlink()
    assert own_home.run("undo", cwd=root).returncode == 0
    assert tree(root) == {}


def test_deny_covers_a_folder_and_beats_allow(own_home, root):
    write_tree(root, {"data/plans.txt": TEXT, "a.SQL": TEXT, "open": "a\n"})
    (root.parent / "alias").symlink_to(root)
    settings = f'\ufeffallow = ["{root}"]\r\ndeny = ["{root.parent}/alias/data/", "*.sql"]\r\n'
    (own_home.path / "settings.toml").write_bytes(settings.encode())
    agent = Agent(own_home, root, "apply_patch")
    assert_closed(agent, "data/plans.txt")
    assert_closed(agent, "a.SQL")
    assert "data/" not in refused(agent.read("plans.txt"), "file_not_found")
    done(agent.read("open"))


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        (b'deny = ["a"', "Unclosed array"),
        (b'denny = ["a"]', "denny"),
        (b'deny = "a"', "Expected `array`"),
        (b'deny = ["../a"]', "../a"),
        (b'deny = ["$HOME/a"]', "not expanded"),
        (b"\xff", "utf-8"),
    ],
)
def test_broken_settings_close_everything_until_they_are_mended(own_home, root, settings, says):
    write_tree(root, {"a": "a\n"})
    (own_home.path / "settings.toml").write_bytes(settings)
    agent = Agent(own_home, root)
    for result in (agent.read("a"), agent.write("b", ""), agent.call("search", ".", query="a")):
        assert says in refused(result, "bad_settings")
    (own_home.path / "settings.toml").write_text("")
    done(agent.read("a"))


def test_settings_kept_in_the_project_cannot_be_edited(own_home, root):
    write_tree(root, {"dotfiles/ropewalk.toml": "allow = []\n"})
    (own_home.path / "settings.toml").symlink_to(root / "dotfiles/ropewalk.toml")
    refused(Agent(own_home, root).replace("dotfiles/ropewalk.toml", "]", '"/"]'), "protected_path")


def test_the_workspace_knows_what_may_not_be_read(tmp_path, root):
    write_tree(root, {".env": TEXT, "deploy": KEY, ".mcp.json": "{}", "a": "a"})
    os.link(root / ".env", root / "linked")
    (tmp_path / "home").mkdir()
    workspace = Workspace(str(tmp_path / "home"))
    names = [".env", "gone/.env", "deploy", "linked", ".mcp.json", "a"]
    assert [n for n in names if workspace.is_unreadable(str(root / n))] == names[:4]
    (tmp_path / "home/settings.toml").write_text("broken")
    assert workspace.is_unreadable(str(root / "a"))
    workspace.close()
