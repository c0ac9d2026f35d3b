"""Searches of so many files that workers share the reading, or that are indexed ahead."""

import pytest

from ropewalk.edits.request import Pattern
from ropewalk.workspace.index.shared_count import count_files
from tests.harness.agents import done
from tests.harness.git import commit_all
from tests.harness.home import wait_until, write_tree
from tests.harness.index import counts_in, index_of
from tests.harness.lsp import PluginEditor
from tests.harness.mcp import bridge

KEY = "-----BEGIN RSA PRIVATE KEY-----\n12-34\n"
# They come last in order, where workers begin.
ODD_FILES = {
    "z/.env": "12-34\n",
    "z/binary": b"\0\1\2\xff12-34\n",
    "z/crlf": "12-34\r\n56-78\r\n",
    "z/denied": "12-34\n",
    "z/key": KEY,
    "z/open": "12-34\n",
    "z/wide": "12-34\n".encode("utf-16"),
}


@pytest.fixture
def project(root):
    filler = "a line of filler that has no number\n" * 60
    files = {f"d{n % 20}/f{n}": filler + "12-34\n" * (n % 50 == 0) for n in range(2000)}
    write_tree(root, files | ODD_FILES)
    commit_all(root)
    return root


def test_files_that_workers_read_are_counted_and_protected_like_the_rest(own_home, project):
    own_home.path.mkdir(exist_ok=True)
    (own_home.path / "settings.toml").write_text(f'deny = ["{project.as_posix()}/z/denied"]\n')
    client = own_home.connect(project, "exact")
    expected = {f"d{n % 20}/f{n}": 1 for n in range(0, 2000, 50)}
    expected |= {"z/crlf": 2, "z/open": 2, "z/wide": 1}
    with PluginEditor(own_home) as editor:
        editor.load(project / "z/open")
        editor.type(project / "z/open", "12-34", "99-99\n")
        for _ in range(4):  # the first starts the workers
            query = {"query": r"\d\d\W\d\d$", "regex": True, "files_only": True}
            text = done(client.call("search", query)).text
            assert counts_in(text) == expected
            assert [*counts_in(text)] == sorted(expected)
            assert "1 binary (z/binary); 3 secret or denied." in text
            index_of(own_home, project)


def test_a_worker_leaves_files_that_an_answer_must_speak_of(root):
    write_tree(root, ODD_FILES | {"latin": b"caf\xe9 12-34\n"})
    names = ["z/.env", "z/binary", "z/key", "z/gone", "z/crlf", "latin"]
    paths = [(root / name).as_posix() for name in names]
    assert count_files(Pattern("4\n5"), False, paths) == [None, None, None, None, 1, 0]
    assert count_files(Pattern("café"), False, paths)[-2:] == [0, None]


def test_a_hosts_session_has_its_repository_indexed_before_any_search(own_home, project):
    with bridge(own_home, project, "exact") as host:
        wait_until(
            lambda: any(each["indexed"] for each in (own_home.status() or {}).get("indexes", ()))
        )
        assert index_of(own_home, project)["indexed"] == 2004
        (project / "d1/f1").write_text("novelty\n")
        assert "d1/f1" in host.call("search", {"query": "novelty"})[1]
