"""What `search` covers, what it says that it skipped, and the bounds on its patterns."""

import os
import re
import threading
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from tests.harness.agents import DIALECTS, Agent, done, refused
from tests.harness.git import commit_all, git
from tests.harness.home import tree, wait_until, write_tree
from tests.harness.mounts import daemon_with_mounts


def search(home, root, query="needle", **more):
    return home.connect(root, "exact").call("search", {"query": query, **more})


def files_found(result):
    return set(re.findall(r"(?m)^(\S.*)\n  \d+ \[", done(result).text.partition("\n")[2]))


def files_by_git(folder, *options):
    return set(git(folder, "grep", "-lz", *options, "needle").split("\0")[:-1])


@pytest.mark.parametrize("ignore_file", [".gitignore", ".ignore"])
@pytest.mark.parametrize("kind", ["repository", "worktree", "submodule"])
def test_an_ignore_file_above_a_checkout_hides_nothing(home, root, kind, ignore_file):
    source, folder = root.parent / "source", root / "inner"
    files = ["a.py", "src/b.py", "src/é b.txt", "forced.log", "build/kept.py"]
    write_tree(source, dict.fromkeys(files, "needle\n") | {".gitignore": "*.log\nbuild/\n"})
    commit_all(source)
    git(root, "init", "-q")
    if kind == "worktree":
        git(source, "worktree", "add", "-q", folder)
    else:
        git(root, *(["clone"] if kind == "repository" else ["submodule", "add"]), source, "inner")
    write_tree(root, {ignore_file: "*.py\nsrc/\n"})
    write_tree(folder, dict.fromkeys(["new.py", "new.log", "build/made.py"], "needle\n"))
    expected = files_by_git(folder) | files_by_git(folder, "--untracked")
    assert expected == {*files, "new.py"}
    assert files_found(search(home, folder)) == expected
    assert files_found(search(home, folder, path="src")) == {"src/b.py", "src/é b.txt"}
    assert files_found(search(home, root)) == {f"inner/{name}" for name in expected}


def test_ignored_folders_are_named_and_can_be_searched_by_name(home, root):
    write_tree(
        root, {".gitignore": "out/\n", ".ignore": "vendor/\n", "a": "x\n", "vendor/v": "needle\n"}
    )
    commit_all(root)
    write_tree(root, {"out/deep/b": "needle\n"})
    (root / "empty").mkdir()
    assert (
        done(search(home, root)).text == "No matches.\n(Not searched: 2 ignored (out/, vendor/).)"
    )
    assert files_found(search(home, root, path="out")) == {"out/deep/b"}
    assert files_found(search(home, root, path="vendor")) == {"vendor/v"}


def test_a_search_runs_no_program_that_the_repository_names(home, root):
    write_tree(root, {"a": "needle\n"})
    commit_all(root)
    git(root, "config", "core.fsmonitor", f"touch {root.parent}/ran #")
    assert files_found(search(home, root)) == {"a"}
    assert not (root.parent / "ran").exists()


def test_a_search_says_what_it_skipped(own_home, root):
    files = {
        "image": b"\x89PNG\0needle",
        "a.log": "needle",
        ".gitignore": "*.log",
        "closed": "needle",
    }
    write_tree(root, files | {".env": "needle", "huge": ""})
    os.truncate(root / "huge", 300 << 20)
    (root / "closed").chmod(0)
    if os.geteuid() == 0:
        os.chown(root / "closed", 1234, 1234)
    with daemon_with_mounts(own_home, {}):
        for query in ("needle", "absent"):
            text = done(search(own_home, root, query)).text
            for part in ("1 binary (image)", "1 ignored (a.log)", "1 secret", "1 too large (huge)"):
                assert part in text
            assert ("1 unreadable (closed)" in text) == (os.geteuid() == 0)


@pytest.mark.parametrize(("query", "regex"), [("(k)", False), (r"\(k\)", True)])
def test_matches_in_a_line_are_counted(home, root, query, regex):
    write_tree(root, {"m.js": f"é f(k);g(k);h(k)\n{'(k)' * 500}\nf(k)\n"})
    lines = done(search(home, root, query, regex=regex)).text.split("\n")[2:]
    assert lines[0].endswith("é f(k);g(k);h(k)  (3 matches)")
    assert lines[1].endswith("(100 or more matches)")
    assert re.fullmatch(r"  3 \[\w+\] f\(k\)", lines[2])


def test_no_matches_comes_with_the_likely_cause(home, root):
    write_tree(root, {"a.py": "class A: pass\n"})
    assert "would match as a regex" in done(search(home, root, "^class (A|B)")).text
    assert done(search(home, root, "^class (C|B)")).text == "No matches."
    assert "`glob` matches no file" in done(search(home, root, "class", glob="*.ts")).text


@pytest.mark.parametrize(
    "query", [r"(\w)\1", r"(?<=ne)e(?=d)", r"(?i)\p{Lu}EEDLE", r"(?:nedle){e<=1}", r"e{1,90000}d"]
)
def test_the_whole_regex_language_works(home, root, query):
    write_tree(root, {f"{number}": "x\n" for number in range(100)} | {"z": "é\nneedle\n"})
    assert files_found(search(home, root, query, regex=True)) == {"z"}


def usage(process):
    """The memory and the processor time of a process and all of its children."""
    memory, seconds = 0, sum(process.cpu_times()[2:4])
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            memory, seconds = memory + each.memory_info().rss, seconds + sum(each.cpu_times()[:2])
    return memory, seconds


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "(?x)((a {300} ) {300} ) {300}", "regex": True},
        {"query": "(((a{300})(?#)){300}(?#)){300}", "regex": True},
        {"query": "(a|aa)+$", "regex": True},
        {"query": "((?R)|a)*(?R)b", "regex": True},
        {"query": "(a|b)" * 200_000, "regex": True},
        {"query": "a", "glob": "{a,b}" * 9 + "*[ab]?" * 20_000},
        {"query": "a", "glob": "{a,b}" * 40},
        {"query": "a", "glob": "{1..99999999999}"},
    ],
    ids=lambda arguments: arguments.get("glob", arguments["query"])[:30],
)
def test_a_costly_pattern_is_refused_within_bounds(home, root, arguments):
    write_tree(root, {"a" * 200: "a" * 60 + "!b\n", "other": "needle\n"})
    other = Agent(home, root)
    done(other.read("other"))
    daemon, results, peak = psutil.Process(home.status()["pid"]), [], 0
    before = usage(daemon)
    searcher = threading.Thread(target=lambda: results.append(search(home, root, **arguments)))
    searcher.start()
    while searcher.is_alive():
        peak = max(peak, usage(daemon)[0])
        done(other.read("other"))
        searcher.join(0.02)
    assert results[0].code in ("too_large", "timeout", "bad_arguments"), results[0].text
    assert peak - before[0] < 300 << 20
    assert usage(daemon)[1] - before[1] < 2  # processor time, which load does not stretch
    assert files_found(search(home, root, "ne+dle", regex=True)) == {"other"}


def test_a_file_that_is_too_slow_for_the_regex_is_named_and_hides_no_other(home, root):
    write_tree(root, {"a": "aa\n", "slow": "a" * 60 + "!b\n", "z": "aa\n"})
    result = search(home, root, "(a|aa)+$", regex=True)
    assert files_found(result) == {"a", "z"}
    assert "Not searched: 1 too slow for this regex (slow)" in result.text
    assert "(slow)" in refused(search(home, root, "(a|aa)+$", regex=True, glob="s*"), "timeout")


def test_an_ignored_folder_of_any_depth_is_passed_over(home, root):
    write_tree(root, {".gitignore": "x\n", "a": "needle\n"})
    commit_all(root)
    folders = [root / ("x/" * depth) for depth in range(1, 1200)]
    for folder in folders:
        folder.mkdir()
    result = search(home, root)
    for folder in reversed(folders):  # pytest's own clean-up would recurse too deeply
        folder.rmdir()
    assert files_found(result) == {"a"}


@pytest.mark.parametrize("in_repository", [True, False])
def test_only_our_own_temporary_files_are_passed_over_in_silence(home, root, in_repository):
    names = [".ropewalk-notes", ".ropewalk-0123456789abcdef-0.new"]
    write_tree(root, dict.fromkeys(names, "needle\n"))
    if in_repository:
        commit_all(root)
    assert files_found(search(home, root)) == {".ropewalk-notes"}


def test_workers_end_with_the_daemon(own_home, root):
    done(search(own_home, root, "a+", regex=True))
    children = psutil.Process(own_home.status()["pid"]).children()
    assert children
    own_home.kill()

    def has_ended(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(lambda: all(map(has_ended, children)))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_text_with_a_stray_nul_is_searched_read_and_mended(home, root, dialect):
    line, agent = "const k = é + '\0' + b;", Agent(home, root, dialect)
    write_tree(root, {"a.js": f"{line}\n"})
    assert files_found(search(home, root, "const k")) == {"a.js"}
    assert "const k" in done(agent.read("a.js")).text
    done(agent.change_lines("a.js", 1, [line], [line.replace("\0", "\\0")]))
    assert tree(root) == {"a.js": "const k = é + '\\0' + b;\n".encode()}
    done(agent.undo("a.js"))
    done(agent.read("a.js"))
    done(agent.change_lines("a.js", 1, [line], [line.replace("k", "j")]))
    assert tree(root) == {"a.js": f"{line}\n".replace("k", "j").encode()}


@pytest.mark.parametrize(
    "data",
    [
        "привет, мир\n".encode("utf-16-le"),
        "text\n".encode("utf-16-be"),
        b"caf\xe9 au lait, \0 merci\n",
    ],
)
def test_other_files_with_nul_stay_binary(home, root, data):
    write_tree(root, {"a": data})
    refused(Agent(home, root).read("a"), "binary_file")


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ["-F"]),
        ({"word": True}, ["-Fw"]),
        ({"ignore_case": True}, ["-Fi"]),
        ({"ignore_case": True, "word": True, "regex": True}, ["-Eiw"]),
    ],
)
def test_totals_are_gits_even_when_the_hits_stop_short(home, root, options, flags):
    text = "needle Needle needles\n_needle (needle)\nNEEDLE\n"
    write_tree(root, {f"f{size}": text * size for size in (1, 7, 300, 301)} | {"no": "x\n"})
    commit_all(root)
    found = Counter(
        line.partition(":")[0] for line in git(root, "grep", "-o", *flags, "needle").split()
    )
    answer = done(search(home, root, **options)).text
    assert answer.startswith(f"{found.total():,} matches in 4 files")
    assert "Stopped at 200 hits" in answer
    by_file = done(search(home, root, files_only=True, **options)).text.split("\n")[1:]
    assert by_file == [f"{name} ({count:,})" for name, count in sorted(found.items())]


def test_case_and_words_go_beyond_ascii(home, root):
    write_tree(root, {"a": "ÉTÉ\n", "b": "étés\n", "c": "çété\n", "d": "x.été(1)\n"})
    assert files_found(search(home, root, "été", ignore_case=True, word=True)) == {"a", "d"}
    assert files_found(search(home, root, ".été(", word=True)) == {"d"}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_context_shows_each_line_once(home, root, ending):
    lines = ["needle", "b", "needle", "d", "e", "f", "g", "h", "needle", ""]
    write_tree(root, {"a": ending.join(lines).encode()})
    shown = re.sub(r" \[\w+\]", ":", done(search(home, root, context=2)).text).split("\n  ")[1:]
    assert shown == ["1: needle", "2- b", "3: needle", "4- d", "5- e", "7- g", "8- h", "9: needle"]


def test_a_hit_counts_as_a_view_of_its_line_alone(home, root):
    write_tree(root, {"a": "one\nneedle\n"})
    agent = Agent(home, root)
    done(agent.call("search", ".", query="needle", files_only=True))
    refused(agent.replace("a", "needle", "pin"), "not_read")
    done(agent.call("search", ".", query="needle"))
    assert not agent.write("a", "all new\n").ok
    done(agent.replace("a", "needle", "pin"))
    assert tree(root) == {"a": b"one\npin\n"}


def test_a_hit_can_be_addressed_under_its_tag(home, root):
    write_tree(root, {"a": f"one\nneedle\nneedle{'x' * 300}\n"})
    agent = Agent(home, root, "hashline")
    text = done(agent.call("search", ".", query="needle")).text
    agent.tags["a"] = re.search(r"\[a#(\w+)\]", text)[1]
    done(agent.replace_lines("a", 2, 2, "pin"))
    assert tree(root)["a"].startswith(b"one\npin\n")
    write_tree(root, {"b": f"one\nneedle{'x' * 300}\n"})
    text = done(agent.call("search", "b", query="needle")).text
    agent.tags["b"] = re.search(r"\[b#(\w+)\]", text)[1]
    refused(agent.replace_lines("b", 2, 2, "pin"), "unseen_rows")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_folder_is_listed_by_a_search_or_a_read(home, root, dialect):
    files = {"a.py": "", "src/b c.py": "x", "src/i.png": b"\x89\0", ".gitignore": "out\n"}
    write_tree(root, files)
    commit_all(root)
    write_tree(root, {"out/o": "x", ".env": "KEY=1"})
    agent = Agent(home, root, dialect)
    text = done(agent.client.call("search", {})).text
    assert text.split("\n") == [
        "4 files:",
        *sorted(files),
        "(Not listed: 1 ignored (out/); 1 secret or denied.)",
    ]
    assert done(agent.read(".")).text == text
    assert done(agent.read("src/")).text == "2 files:\nsrc/b c.py\nsrc/i.png"
    assert done(agent.call("search", "src", glob="*.py")).text == "1 file:\nsrc/b c.py"


def test_a_large_tree_is_listed_by_its_folders(home, root):
    write_tree(root, {f"deep/er/data/{n}": "" for n in range(200)} | {"a": "", "src/b": ""})
    text = done(Agent(home, root).command("view", ".")).text
    assert text == "202 files:\na\ndeep/er/data/ (200 files)\nsrc/b"
    assert done(search(home, root, "", path="deep")).text.count("\n") == 200


@pytest.mark.parametrize("arguments", [{}, {"query": "needle"}])
def test_a_protected_file_is_not_named_when_it_is_skipped_for_another_reason(home, root, arguments):
    write_tree(root, {".gitignore": ".env\n*.log\n", "a.txt": "needle\n"})
    commit_all(root)
    write_tree(root, {".env": "KEY=1", "a.log": "needle\n"})
    (root / "id_rsa").symlink_to("nowhere")
    text = done(home.connect(root, "exact").call("search", arguments)).text
    assert text.endswith(": 2 ignored (a.log, ...); 1 symlink.)")
