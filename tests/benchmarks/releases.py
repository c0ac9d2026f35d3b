"""Real changes between releases, through the daemon: as one patch, file by file, and as writes.

None of them is a model's slip, so each refusal with that code is a false alarm.
"""

import re
import sys
import tempfile
from codecs import BOM_UTF8
from collections import Counter
from pathlib import Path

from tests.benchmarks.release_pairs import Pair, git_diff, read_files, write_files
from tests.harness.home import Home

PAIRS = [
    Pair("pypi:django", "4.0", "5.1"),
    Pair("pypi:flask", "1.1.4", "3.0.3"),
    Pair("pypi:rich", "10.0.0", "13.7.1"),
    Pair("pypi:pip", "21.3", "24.0"),
    Pair("npm:eslint", "8.30.0", "9.20.0"),
    Pair("npm:rxjs", "6.6.7", "7.8.1"),
    Pair("npm:npm", "8.19.4", "9.9.3"),
    Pair("npm:tslib", "1.14.1", "2.6.2"),
    Pair("npm:typescript", "4.8.4", "4.9.5"),
]
MOST_FALSE_ALARMS = 0.001
FEATURES = {
    "files": r"^diff --git ",
    "added": r"^new file mode ",
    "deleted": r"^deleted file mode ",
    "renamed": r"^rename from ",
    "executable": r"^(?:new file mode|new mode|old mode|index \S+) 100755$",
    "CRLF": r"\r$",
    "no final newline": r"^\\ No newline",
}


def file_diffs(diff):
    return re.split(r"(?m)^(?=diff --git )", diff)[1:]


def insisted(client, tool, arguments):
    """The call's result, after insisting if it took that, and the text of the first refusal."""
    result = client.call(tool, arguments)
    if result.code != "slip":
        return result, None
    token = re.search(r'"insist": "(\w+)"', result.text)[1]
    return client.call(tool, {**arguments, "insist": token}), result.text


class SlipTally:
    """The calls of each kind that were sent, and those that a slip guard refused."""

    def __init__(self):
        self.sent, self.refused = Counter(), Counter()

    def call(self, kind, client, tool, arguments):
        result, alarm = insisted(client, tool, arguments)
        self.sent[kind] += result.ok  # a call that is refused for another cause proves nothing
        if alarm:
            self.refused[kind] += 1
            print(f"  false alarm in {kind}: {alarm.splitlines()[0][:200]}")
        return result

    def is_too_high(self):
        return any(self.refused[kind] > MOST_FALSE_ALARMS * n for kind, n in self.sent.items())

    def __str__(self):
        return ", ".join(f"{self.refused[kind]} of {n} {kind}" for kind, n in self.sent.items())


def as_one_patch(home, root, older, newer, diff):
    """What is wrong after the whole diff has gone through `apply_patch`."""
    write_files(root, older)
    result, _ = insisted(home.connect(root, "apply_patch"), "apply_patch", {"patch": diff})
    if not result.ok:
        return [result.text[:1000]]
    now = read_files(root)
    return [f"{name} differs" for name in {*now, *newer} if now.get(name) != newer.get(name)]


def repeated_hunks(text, diff):
    """The numbers of the hunks whose old lines occur more than once, by plain list comparison."""
    lines, repeated = text.removesuffix("\n").split("\n"), set()
    rows_of_line = {}
    for row, line in enumerate(lines):
        rows_of_line.setdefault(line, []).append(row)
    for number, hunk in enumerate(re.split(r"(?m)^@@ .*\n", diff)[1:], 1):
        old = [row[1:] for row in hunk.split("\n") if row[:1] in (" ", "-")]
        if old and "\n\\ No newline" not in hunk:
            places = [at for at in rows_of_line[old[0]] if lines[at : at + len(old)] == old]
            repeated |= {number} if len(places) > 1 else set()
    return repeated


def file_by_file(home, root, older, newer, diff, counts, slips):
    """What is wrong after each changed file's diff has gone through `edit_file`."""
    write_files(root, older)
    client, faults = home.connect(root, "edit_file"), []
    for part in file_diffs(diff):
        if not (names := re.search(r"(?m)^--- a/(.+?)\t?\n\+\+\+ b/(.+?)\t?\n@@", part)):
            continue
        before, after, path = older[names[1]].data, newer[names[2]].data, {"file_path": names[1]}
        client.call("edit_file", {"command": "view", "view_range": [1, 1], **path})
        result = slips.call(
            "patches", client, "edit_file", {"command": "patch", "patch": part, **path}
        )
        repeated = repeated_hunks(before.decode(), part)
        blamed = re.findall(r"(?m)^hunk (\d+) \(patch line \d+\): (Found multiple)?", result.text)
        if repeated:
            is_right = result.code == "ambiguous" and (root / names[1]).read_bytes() == before
            is_right &= all(why and int(number) in repeated for number, why in blamed)
        else:
            is_right = result.ok and (root / names[1]).read_bytes() == after
        counts["wrong" if not is_right else "refused as ambiguous" if repeated else "exact"] += 1
        faults += [] if is_right else [f"{names[1]}: {result.text[:600]}"]
    return faults


def read_whole(client, name):
    """Reads a file page by page, with whitespace marks, which makes the guards their strictest."""
    offset = 1
    while offset:
        result = client.call("read_file", {"file_path": name, "offset": offset})
        more = re.search(r"(?m)^\(Stopped after .* offset (\d+)\.\)$", result.text)
        offset = more and int(more[1])
    return result


def as_writes(home, root, older, newer, slips):
    """What is wrong after each changed or added file has been written whole."""
    write_files(root, older)
    client, faults = home.connect(root, literal_line_endings=True), []
    for name, file in newer.items():
        if name in older and older[name].data == file.data:
            continue
        arguments = {"file_path": name, "content": file.data.decode()}
        if name in older:  # no read shows a very long line whole, so quote the revision
            arguments["revision"] = read_whole(client, name).revision
        result = slips.call(
            "overwrites" if name in older else "new files", client, "write_file", arguments
        )
        # A write keeps the file's BOM.
        if not result.ok or (root / name).read_bytes().removeprefix(
            BOM_UTF8
        ) != file.data.removeprefix(BOM_UTF8):
            faults.append(f"{name}: {result.text[:600]}")
    return faults


def replacements(text, part):
    """The old and new text of each hunk, context included, whose old text is unique."""
    for hunk in re.split(r"(?m)^@@ .*\n", part)[1:]:
        rows = hunk.split("\n")
        old, new = ("\n".join(row[1:] for row in rows if row[:1] in (" ", sign)) for sign in "-+")
        if old and text.count(old) == 1:
            yield old, new


def as_replacements(home, root, older, newer, diff, slips, stale):
    """Previews each hunk alone as a replacement. Then makes the first, and writes the whole file.

    `stale` counts the refusals of a write that has all the other hunks but not that one.
    """
    write_files(root, older)
    client = home.connect(root, literal_line_endings=True)
    for part in file_diffs(diff):
        names = re.search(r"(?m)^--- a/(.+?)\t?\n\+\+\+ b/(.+?)\t?\n@@", part)
        if not names or len(older[names[1]].data) > 1 << 20:
            continue
        read_whole(client, names[1])
        before, after = older[names[1]].data.decode(), newer[names[2]].data.decode()
        path, pairs = {"file_path": names[1]}, list(replacements(before, part))
        edits = [path | {"command": "str_replace", "old_str": a, "new_str": b} for a, b in pairs]
        for edit in edits:
            slips.call("replacements", client, "edit_file", edit | {"dry_run": True})
        if not edits or not insisted(client, "edit_file", edits[0])[0].ok:
            continue
        old, new = pairs[0]
        if old != new and after.count(new) == 1:
            content = after.replace(new, old)
            result = client.call("write_file", path | {"content": content}, preview=True)
            stale[result.code or "missed"] += 1
        slips.call("overwrites after an edit", client, "write_file", path | {"content": after})


def main():
    features, singly, faults = Counter(), Counter(), []
    slips, stale = SlipTally(), Counter()
    with tempfile.TemporaryDirectory() as scratch, Home() as home:
        for index, pair in enumerate(PAIRS):
            older, newer = pair.release(pair.older), pair.release(pair.newer)
            diff, folder = git_diff(Path(scratch), older, newer), Path(scratch, str(index))
            parts = file_diffs(diff)
            for name, pattern in FEATURES.items():
                features[name] += sum(bool(re.search(pattern, part, re.M)) for part in parts)
            whole = as_one_patch(home, folder / "whole", older, newer, diff)
            single = file_by_file(home, folder / "single", older, newer, diff, singly, slips)
            written = as_writes(home, folder / "written", older, newer, slips)
            as_replacements(home, folder / "replaced", older, newer, diff, slips, stale)
            print(
                f"{pair}: {len(parts)} files, {len(diff) / 1e6:.1f} MB; "
                f"faults in apply_patch {len(whole)}, in edit_file {len(single)}, "
                f"in writes {len(written)}",
                flush=True,
            )
            for fault in whole[:5] + single[:5] + written[:5]:
                print(f"  {fault}")
            faults += whole + single + written
    print("In the diffs:", ", ".join(f"{count} {name}" for name, count in features.items()))
    print("File by file:", ", ".join(f"{count} {name}" for name, count in singly.items()))
    print("Refused as slips:", slips)
    print("Stale writes:", ", ".join(f"{count} {name}" for name, count in stale.items()))
    return bool(faults) or slips.is_too_high() or not all(features.values())


if __name__ == "__main__":
    sys.exit(main())
