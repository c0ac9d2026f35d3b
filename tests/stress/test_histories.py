"""Random histories of two agents, a person, a formatter and git on real source, against a model."""

import random
import shutil
import traceback
from collections import Counter
from itertools import count

from tests.harness.agents import Agent, done
from tests.harness.git import commit_all, git, try_git
from tests.harness.history import ask, listed
from tests.harness.lsp import PluginEditor
from tests.stress import history_model as model
from tests.stress.history_model import Change, Line, text_of
from tests.stress.real_functions import formatted, real_sources, simple_rows

STEPS = {
    "agent_edits": 9,
    "person_edits": 3,
    "copy_block": 1,
    "move_block": 1,
    "format": 1.5,
    "commit": 1,
    "commit_some": 1,
    "discard": 0.7,
    "stash": 1.5,
    "switch_branch": 1.5,
    "rebase": 0.7,
    "rename": 0.7,
    "restart": 0.02,
    "keep": 1,
    "undo": 5,
    "revert": 2,
}


class GitConflictError(Exception):
    """Git or the model cannot merge, which ends a history."""


class History:
    """`files`, each branch's head and the stash are lists of files' lines."""

    def __init__(self, home, editor, root, draw, sources, tally):
        self.home, self.editor, self.root, self.draw, self.tally = home, editor, root, draw, tally
        self.names = ["a.py", "b.py"]
        self.files = [[Line(t) for t in text.splitlines(True)] for text in draw.sample(sources, 2)]
        self.serials, self.changes, self.stashed, self.trace = count(), [], None, []
        self.versions, self.deletions = [{}, {}], {}
        self.agents = [Agent(home, root, "legacy", agent=name) for name in ("robin", "wren")]
        self.write()
        commit_all(root)
        self.branch, self.heads = "main", {"main": list(self.files)}
        self.fork = list(self.files)
        git(root, "checkout", "-qb", "other")
        for _ in range(3):
            self.person_edits()
        commit_all(root, "other")
        self.heads["other"], self.files = self.files, list(self.fork)
        git(root, "checkout", "-q", "main")
        self.is_rebased = self.is_renamed = False

    def run(self, steps):
        for name in self.draw.choices(list(STEPS), list(STEPS.values()), k=steps):
            self.trace.append(name)
            # Two changes to one place with no look between them cannot be told from one.
            takes_text = name in ("discard", "stash", "switch_branch", "rebase")
            if takes_text:
                self.check_listing()
            self.tally["steps", name] += getattr(self, name)() is not False
            if takes_text:
                self.files = list(map(model.as_last_seen, self.files, self.versions, strict=True))
            self.check_bytes()
            for lines, versions in zip(self.files, self.versions, strict=True):
                versions[text_of(lines)] = lines
            if (
                takes_text or name == "person_edits" or self.draw.random() < 0.6
            ):  # otherwise the daemon meets several steps as one
                self.check_listing()

    # The checks

    def check_bytes(self):
        for name, lines in zip(self.names, self.files, strict=True):
            assert (self.root / name).read_text() == text_of(lines)

    def pending(self):
        """Each change that awaits review, with its lines that do."""
        for change in self.changes:
            head = self.heads[self.branch][change.file]
            mine = model.successors(change, self.files[change.file])
            committed = set(model.successors(change, head))
            earlier = [line for each in committed for line in each.ancestors]
            committed.update(model.successors(change, earlier))
            lines = [x for x in mine if x not in committed and committed.isdisjoint(x.ancestors)]
            # A branch may have deleted the very same line, and then git shows nothing either.
            is_as_head = text_of(self.files[change.file]) == text_of(head)
            deleted = {old for line in head if not line.text for old in line.ancestors}
            is_deleted_too = is_as_head and deleted.issuperset(change.removed)
            if lines and not change.kept and (text_of(lines) or not is_deleted_too):
                yield change, lines

    def check_listing(self):
        found = listed(self.editor, self.root)
        for change in self.changes:  # git may have brought back what was undone
            change.undone = change.undone and not model.successors(change, self.files[change.file])
        pending = list(self.pending())
        for index, name in enumerate(self.names):
            lines = self.files[index]
            rows = {line: row for row, line in enumerate(x for x in lines if x.text)}
            mine = [(c, x) for c, own in pending if c.file == index for x in own]
            hunks = found.get(name, {"hunks": []})["hunks"]
            marked = {row for hunk in hunks for row in range(hunk["startLine"], hunk["endLine"])}
            assert marked == {rows[x] for _, x in mine if x.text}, (name, hunks)
            places = [
                (c, len(text_of(lines[: lines.index(x)]).splitlines()))
                for c, x in mine
                if c.removed or x.text
            ]
            for change, row in places:
                here = [h for h in hunks if h["startLine"] <= row <= h["endLine"]]
                sessions = {each["id"] for hunk in here for each in hunk["sessions"]}
                assert self.session(change.agent) in sessions, (name, row, hunks)
            for hunk in hunks:
                assert any(hunk["startLine"] <= row <= hunk["endLine"] for _, row in places), hunk

    # Agents and the person

    def session(self, agent):
        return self.agents[agent].client.session

    def write(self):
        for name, lines in zip(self.names, self.files, strict=True):
            path = self.root / name
            if not path.exists() or path.read_text() != text_of(lines):
                path.write_text(text_of(lines))

    def some_edit(self, index):
        """A statement of one line, and the texts to put in its place or after it."""
        lines = self.files[index]
        visible = [line for line in lines if line.text]
        rows = simple_rows(text_of(lines))
        # The order of a new line and a deleted one at the same place means nothing.
        rows -= {
            len(text_of(lines[:i]).splitlines()) - d
            for i, x in enumerate(lines)
            if not x.text
            for d in (0, 1)
        }
        changed = {x for change in self.changes for x in model.successors(change, lines)}
        busy = [row for row in sorted(rows) if visible[row] in changed]
        if not rows:
            return None
        row = self.draw.choice(busy if busy and self.draw.random() < 0.3 else sorted(rows))
        line, kind = visible[row], self.draw.choice(["replace", "replace", "insert", "delete"])
        indent = line.text[: -len(line.text.lstrip())]
        beside = [visible[r].text for r in (row - 1, row + 1) if r in rows]
        is_spare = len(beside) == 2 and all(
            t[: -len(t.lstrip())] == indent and t != line.text for t in beside
        )
        if kind == "delete" and is_spare and line not in changed:
            return row, [line], []
        serial = f"v{next(self.serials)}"
        forms = [f"{serial} = 1", f"{serial}=2", f"{serial} = call({', '.join([serial * 9] * 5)})"]
        texts = [f"{indent}{self.draw.choices(forms, [5, 2, 1])[0]}\n"]
        if kind == "insert":
            return row + 1, [], texts + [f"{indent}{serial}_too = 3\n"] * self.draw.randrange(2)
        return row, [line], texts

    def put(self, index, row, old, texts, again=None):
        lines = self.files[index]
        visible = [line for line in lines if line.text]
        start = lines.index(old[0]) if old else lines.index(visible[row - 1]) + 1
        new = again or model.replacing(old, texts or [""])
        if not texts:
            self.deletions[old[0]] = new
        self.files = list(self.files)
        self.files[index] = lines[:start] + new + lines[start + len(old) :]
        return new

    def agent_edits(self):
        index, who = self.draw.randrange(2), self.draw.randrange(2)
        if not (edit := self.some_edit(index)):
            return False
        (row, old, texts), agent, name = edit, self.agents[who], self.names[index]
        done(agent.read(name))
        above = [] if old else [[x for x in self.files[index] if x.text][row - 1].text]
        number = row + bool(old)
        result = done(agent.replace_lines(name, number, number, "".join(above + texts)))
        self.changes.append(Change(result.operation, who, index, self.put(index, *edit), old))
        return None

    def person_edits(self):
        index = self.draw.randrange(2)
        if edit := self.some_edit(index):
            # Deleting a line whose deletion was taken back looks just like an editor's redo of it.
            _, old, texts = edit
            self.put(index, *edit, None if texts else self.deletions.get(old[0]))
            self.write()

    def blocks(self, index):
        """Each function but the last, with the blank lines after it."""
        starts = [i for i, line in enumerate(self.files[index]) if line.text.startswith("def ")]
        return starts, self.draw.randrange(len(starts) - 1)

    def copy_block(self):
        index = self.draw.randrange(2)
        lines, (starts, which) = self.files[index], self.blocks(index)
        copy = [Line(line.text) for line in lines[starts[which] : starts[which + 1]] if line.text]
        copy[0].text = copy[0].text.replace("def ", f"def c{next(self.serials)}")
        place = self.draw.choice(starts)
        self.files = list(self.files)
        self.files[index] = lines[:place] + copy + lines[place:]
        self.write()

    def move_block(self):
        index = self.draw.randrange(2)
        lines, (starts, which) = self.files[index], self.blocks(index)
        start, end, place = starts[which], starts[which + 1], self.draw.choice(starts)
        self.files = list(self.files)
        if place < start:
            self.files[index] = lines[:place] + lines[start:end] + lines[place:start] + lines[end:]
        elif place > end:
            self.files[index] = lines[:start] + lines[end:place] + lines[start:end] + lines[place:]
        self.write()

    def format(self):
        index = self.draw.randrange(2)
        if not (
            lines := model.reformatted(self.files[index], formatted(text_of(self.files[index])))
        ):
            return False
        self.files = list(self.files)
        self.files[index] = lines
        return self.write()

    def rename(self):
        if self.stashed or self.branch != "main":
            return False
        index, name = self.draw.randrange(2), f"renamed{next(self.serials)}.py"
        git(self.root, "mv", self.names[index], name)
        self.names[index] = name
        self.check_listing()
        # Only the new name is committed, so that the branches' lines need no merge of renames.
        git(self.root, "commit", "-qm", "rename")
        self.committed(self.heads[self.branch])
        self.is_renamed = True
        return None

    def restart(self):
        self.home.kill()
        self.editor.reconnect()

    # Git

    def commit(self):
        commit_all(self.root, f"commit {next(self.serials)}")
        self.heads[self.branch] = self.files

    def committed(self, head):
        self.heads[self.branch] = list(map(model.as_last_seen, head, self.versions, strict=True))

    def commit_some(self):
        """Stages one agent's intact change, as `git add -p` would."""
        head = list(self.heads[self.branch])
        able = [c for c, _ in self.pending() if model.is_intact(c, self.files[c.file])]
        if not able:
            return False
        change = self.draw.choice(able)
        lines = self.files[change.file]
        staged = model.merged(model.undone(change, lines), head[change.file], lines)
        if not staged:
            return False
        deletes_from_head = not text_of(change.added) and change.removed[0] in head[change.file]
        head[change.file], path = staged, self.root.parent / "staged"
        path.write_text(text_of(staged))
        blob = git(self.root, "hash-object", "-w", path).strip()
        git(self.root, "update-index", "--cacheinfo", f"100644,{blob},{self.names[change.file]}")
        git(self.root, "commit", "-qm", f"some {next(self.serials)}")
        self.committed(head)
        # Git shows this deletion in the commit, even if another branch had the same text before.
        if deletes_from_head and change.added[0] not in self.heads[self.branch][change.file]:
            self.heads[self.branch][change.file] = staged
        return None

    def discard(self):
        git(
            self.root, *self.draw.choice([["checkout", "."], ["restore", "."], ["reset", "--hard"]])
        )
        self.files = self.heads[self.branch]

    def is_dirty(self):
        return list(map(text_of, self.files)) != list(map(text_of, self.heads[self.branch]))

    def stash(self):
        if self.stashed:
            if self.is_dirty():
                return False
            base, theirs = self.stashed
            self.stashed = None
            self.merge(try_git(self.root, "stash", "pop"), base, self.files, theirs)
        elif self.is_dirty():
            git(self.root, "stash")
            self.stashed, self.files = (
                (self.heads[self.branch], self.files),
                self.heads[self.branch],
            )
        return None

    def merge(self, succeeded, base, ours, theirs):
        self.files = list(map(model.merged, base, ours, theirs, strict=True))
        texts = [(self.root / name).read_text() for name in self.names]
        if not succeeded or None in self.files or texts != list(map(text_of, self.files)):
            raise GitConflictError

    def switch_branch(self):
        if self.is_renamed:
            return False
        base, self.branch = self.heads[self.branch], "other" if self.branch == "main" else "main"
        switched = try_git(self.root, "checkout", "--merge", self.branch)
        git(self.root, "reset", "-q")
        return self.merge(switched, base, self.heads[self.branch], self.files)

    def rebase(self):
        if self.is_rebased or self.is_renamed or self.branch != "main":
            return False
        rebased = try_git(self.root, "rebase", "--autostash", "other")
        old, self.is_rebased = self.heads["main"], True
        new = self.heads["main"] = list(
            map(model.merged, self.fork, self.heads["other"], old, strict=True)
        )
        if None in new:
            raise GitConflictError
        return self.merge(rebased, old, new, self.files)

    # Keep, undo and revert

    def request(self, verb, **target):
        return self.editor.request(f"ropewalk/{verb}", target)["result"]

    def some_target(self):
        """Something that review lists, as a request's params and as the changes that it means."""
        self.check_listing()  # an editor acts on what it has listed
        pending = [change for change, _ in self.pending()]
        if not pending:
            return None, []
        change, kind = self.draw.choice(pending), self.draw.choice(["hunk", "file", "session"])
        name = self.names[change.file]
        uri, lines = (self.root / name).as_uri(), self.files[change.file]
        if kind == "session":
            return {"session": self.session(change.agent)}, [
                c for c in pending if c.agent == change.agent
            ]
        pending = [each for each in pending if each.file == change.file]
        if kind == "file":
            return {"uri": uri}, pending
        hunk = self.draw.choice(listed(self.editor, self.root)[name]["hunks"])

        def is_in_hunk(line):
            row = len(text_of(lines[: lines.index(line)]).splitlines())
            return hunk["startLine"] <= row < hunk["endLine"] + (not line.text)

        inside = [c for c in pending if any(map(is_in_hunk, model.successors(c, lines)))]
        return {"uri": uri, "hunk": hunk["id"]}, inside

    def keep(self):
        target, changes = self.some_target()
        if not changes:
            return False
        if self.draw.random() < 0.25:
            changes = changes[-1:]
            assert ask(self.home, self.root, "accept", id=changes[0].operation)["ok"]
        else:
            assert self.request("keep", **target)["ok"]
        for change in changes:
            change.kept = True
        return None

    def revert(self):
        target, changes = self.some_target()
        if not changes:
            return False
        return self.taken_back(changes, self.request("revert", **target), spares_committed=True)

    def undo(self):
        live = [change for change in self.changes if not change.undone]
        if not live:
            return False
        change, kind = (
            self.draw.choice(live),
            self.draw.choice(["id", "id", "session", "own", "bare", "force"]),
        )
        own = [each for each in live if each.agent == change.agent]
        here = [c for c in live if model.successors(c, self.files[c.file])]
        self.trace[-1] += f" {kind} {change.operation}"
        if kind == "session":
            return self.taken_back(
                own, ask(self.home, self.root, "undo", session=self.session(change.agent))
            )
        if kind == "own" and own[-1] in here and self.is_uncommitted(own[-1]):
            result = self.agents[change.agent].client.call("undo", {})
            return self.taken_back(own[-1:], result.as_json())
        if kind == "bare" and self.is_uncommitted(live[-1]):
            return self.taken_back(
                live[-1:], ask(self.home, self.root, "undo"), spares_committed=True
            )
        if kind == "force" and self.is_uncommitted(change):
            return self.force(change)
        before, reply = self.files, ask(self.home, self.root, "undo", id=change.operation)
        self.taken_back([change], reply)
        if reply.get("operation") and self.draw.random() < 0.2:
            self.check_listing()
            assert ask(self.home, self.root, "undo", id=reply["operation"])["ok"]
            self.files, change.undone = before, False
        return None

    def is_uncommitted(self, change):
        in_head = model.successors(change, self.heads[self.branch][change.file])
        return not in_head and model.successors(change, self.files[change.file])

    def force(self, change):
        """Restores the earlier lines over whatever became of a change, and takes that back."""
        before = self.files
        reply = ask(self.home, self.root, "undo", id=change.operation, force=True)
        assert reply["ok"], reply
        self.files = list(before)
        self.files[change.file] = model.undone(change, before[change.file])
        self.check_bytes()
        assert ask(self.home, self.root, "undo", id=reply["operation"])["ok"]
        self.files = before

    def taken_back(self, changes, reply, *, spares_committed=False):
        files, overlaps, taken = list(self.files), False, []
        for change in reversed(changes):
            if model.is_intact(change, files[change.file]):
                files[change.file] = model.undone(change, files[change.file])
                taken.append(change)
            elif model.successors(change, files[change.file]):
                overlaps = True
        if not overlaps and taken:
            self.tally["undos", reply["ok"] and bool(reply.get("operation"))] += 1
        if overlaps:
            self.tally["overlapping undos refused", not reply["ok"]] += 1
        if reply["ok"] and reply.get("operation"):
            assert not overlaps, reply
            self.files = files
            for change in taken:
                change.undone = True
        elif taken and not overlaps:
            print(f"\nRefused in seed {self.root.name}:", reply["text"][:300], self.trace)


class Reconnecting:
    def __init__(self, home):
        self._home, self._editor = home, PluginEditor(home)

    def reconnect(self):
        self.close()
        self._editor = PluginEditor(self._home)

    def request(self, *arguments):
        self._editor.received.clear()
        return self._editor.request(*arguments)

    def close(self):
        self._editor.close()


def test_no_wrong_byte_and_no_wrong_listing(own_home, tmp_path, scale, request):
    given = request.config.getoption("--seeds")
    first = scale(0, random.randrange(10**9))
    seeds = range(*map(int, given.split(":"))) if given else range(first, first + scale(40, 5000))
    print(f"\nTo run these histories again: --seeds {seeds.start}:{seeds.stop}")
    sources, tally, wrong = list(real_sources(random.Random(0), 30)), Counter(), []
    editor = Reconnecting(own_home)
    for seed in seeds:
        root = (tmp_path / str(seed)).resolve()
        root.mkdir()
        history = History(own_home, editor, root, random.Random(seed), sources, tally)
        try:
            history.run(16)
        except GitConflictError:
            tally["histories", "ended by a merge conflict"] += 1
        except AssertionError as error:
            wrong.append(seed)
            print(
                f"\nSeed {seed}: {history.trace}\n{traceback.format_exception(error)[-2]}{error!s:.400}"
            )
        shutil.rmtree(root)
    editor.close()
    print(f"{len(seeds)} histories:", dict(sorted(tally.items(), key=str)))
    assert not wrong
    assert tally["undos", True] >= 0.99 * (tally["undos", True] + tally["undos", False]) > 0
