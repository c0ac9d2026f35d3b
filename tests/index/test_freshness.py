"""A tree that is indexed gives the answers of one that is not, whatever has just changed."""

import os
import random
from collections import Counter

import pytest

from tests.harness.agents import Agent, done, viewer
from tests.harness.commands import Shell, sh
from tests.harness.git import commit_all
from tests.harness.home import write_tree
from tests.harness.index import counts_in, index_of
from tests.harness.lsp import PluginEditor
from tests.harness.mounts import DAEMON, daemon_with_mounts

# Each leaves the new word WORD in a place that a search covers, or in one that it does not.
CHANGES = [
    "echo WORD >> d1/f1",
    "sed -i 1s/^/WORD/ d2/f2",
    "cp -p d3/f3 t; printf WORD | dd of=d3/f3 conv=notrunc; touch -r t d3/f3; rm t",
    "mkdir -p new/WORD/deep; echo WORD > new/WORD/deep/f",
    "mv d4 t; mv d5 d4; mv t d5; echo WORD >> d4/$(ls d4 | head -1)",
    "cp -r d6 ../t; echo WORD >> ../t/f6; rm -r d6; mv ../t d6",
    "echo WORD >> d7/f7; if [ -e .gitignore ]; then rm .gitignore; else echo d7 > .gitignore; fi",
    "echo WORD >> d8/f8; git stash -q; git stash pop -q",
    "ln -f d9/f9 link; echo WORD >> link",
    "if [ $(wc -c < d0/f0) = 3 ]; then echo WORD > d0/f0; else printf '\\377\\0\\1' > d0/f0; fi",
]


@pytest.fixture
def project(root):
    write_tree(root, {f"d{n % 10}/f{n}": f"the text of file {n}\n" for n in range(250)})
    commit_all(root)
    return root


def search(client, query, **more):
    return done(client.call("search", {"query": query, "files_only": True, **more})).text


def by_git(root, word):
    listed = sh(root, f"git ls-files -co --exclude-standard | xargs grep -so {word} || true")
    return Counter(line.partition(":")[0] for line in listed.split())


def follow_changes(home, root, rounds):
    client, draw = home.connect(root, "exact"), random.Random(1)
    search(client, "first")
    assert index_of(home, root)["indexed"] == 250
    for number, change in enumerate([*CHANGES, *draw.choices(CHANGES, k=rounds)]):
        word = f"w{number}x"
        sh(root, change.replace("WORD", word))
        query = {"query": f"{word[:-1]}[x]", "regex": True} if number % 2 else {"query": word}
        assert counts_in(search(client, **query)) == by_git(root, word), change
        if number < len(CHANGES) or draw.random() < 0.3:  # else it changes while the worker reads
            index_of(home, root)


def test_each_change_is_found_at_once(home, project, scale):
    follow_changes(home, project, scale(20, 3000))


@pytest.mark.parametrize("watches", [0, 4])
def test_where_watches_run_out_nothing_is_missed(own_home, project, watches, scale):
    # The limit is that of the daemon's own user namespace.
    limit = f'echo {watches} > /proc/sys/user/max_inotify_watches; exec "$@"'
    with daemon_with_mounts(own_home, {}, ["sh", "-ec", limit, "sh", *DAEMON]) as daemon:
        follow_changes(own_home, project, scale(0, 500))
        shell = Shell(own_home, project)
        shell.run("sed -i s/text/word/ d*/f2[0-9]")
        assert len(shell.changed()) == 10
        with shell.running():  # the other agent's lock has the new folder looked at early
            sh(project, "mkdir -p d9/x/y; echo 1 > d9/x/y/made; echo 1 >> d8/f8")
            done(viewer(own_home, project / "d9/x/y/made", "exact").replace("made", "1", "2"))
        assert shell.changed() == {"d9/x/y/made", "d8/f8"}
        assert [entry["agent"] for entry in shell.log()[:2]] == ["python", "robot"]
        held = sh(project, f"cat /proc/{daemon.pid}/fdinfo/* 2>/dev/null || true")
        assert held.count("inotify wd") == watches


def test_buffers_and_encodings_count_over_the_index(home, project):
    write_tree(project, {"latin": b"caf\xe9\n", "wide": "\ufeffwide text\n".encode("utf-16-le")})
    agent = Agent(home, project, "exact")
    search(agent.client, "first")
    index_of(home, project)
    assert counts_in(search(agent.client, "wide text")) == {"wide": 1}
    done(agent.call("read", "latin", encoding="latin-1"))
    assert counts_in(search(agent.client, "café")) == {"latin": 1}
    with PluginEditor(home) as editor:
        editor.load(project / "d1/f1")
        editor.type(project / "d1/f1", "the text", "unsaved\n")
        editor.settle()
        assert counts_in(search(agent.client, "unsaved")) == {"d1/f1": 1}


@pytest.mark.parametrize(
    "protection",
    [
        "ln -s d1/f1 .env",
        "ln -s f1 d1/.netrc; echo .netrc > .gitignore",
        "mkdir .aws; ln -s ../d1/f1 .aws/credentials; echo .aws > .gitignore",
        "ln d1/f1 .env; echo .env > .gitignore",
        "sed -i '1i -----BEGIN PRIVATE KEY-----' d1/f1",
        "echo 'deny = [\"f1\"]' > SETTINGS",
    ],
)
def test_a_file_that_becomes_secret_shows_no_more_than_that(request, project, protection):
    home = request.getfixturevalue("own_home" if "SETTINGS" in protection else "home")
    write_tree(project, {"d1/f1": "hush\n", "image": b"\x89\0hush"})
    client = home.connect(project, "exact")
    assert counts_in(search(client, "hush")) == {"d1/f1": 1}
    index_of(home, project)
    sh(project, protection.replace("SETTINGS", os.fspath(home.path / "settings.toml")))
    for _ in ("at once", "when it has been read again"):
        assert (answer := search(client, "hush")) == search(client, "absent")
        assert "1 secret or denied" in answer and "1 binary (image)" in answer
        index_of(home, project)
    assert "binary" not in search(client, "absent", glob="f*")


@pytest.mark.parametrize("rules", ["", "project"])
def test_a_folder_is_indexed_without_its_root(home, root, rules):
    write_tree(root, {f"project/{n}": "text\n" for n in range(250)} | {".gitignore": rules})
    client = home.connect(root, "exact")
    search(client, "first", path="project")
    assert index_of(home, root / "project")["indexed"] == 250
    sh(root, "mv project old; cp -r old project; echo word >> project/7")
    assert counts_in(search(client, "word", path="project")) == {"project/7": 1}
