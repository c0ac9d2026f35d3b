"""The commands by which a person sees, keeps and takes back agents' changes."""

import os
import sys
import time
from contextlib import closing
from typing import Any

import click

from ropewalk import wire
from ropewalk.bridge.client import current_umask
from ropewalk.bridge.connection import DAEMON_GONE, Connection, version_mismatch
from ropewalk.cli.terminal import inert, one_line, print_json, print_text
from ropewalk.platform.paths import absolute_path, join_path
from ropewalk.platform.spelling import resolved_path

_Json = dict[str, Any]
_VERBS = {"create": "created ", "delete": "deleted ", "mode": "mode of "}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

_subject = click.argument("subject", metavar="[ID | PATH]", required=False)
_session = click.option(
    "--session", help="Only this session's changes, by the id that the log shows."
)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@_session
@click.option(
    "-n", "--limit", type=click.IntRange(1, 2**62), default=20, show_default=True, help="How many."
)
@click.option("--sessions", is_flag=True, help="One line for each agent's run.")
@_json
def log(session: str | None, limit: int, sessions: bool, as_json: bool) -> None:
    """List agents' changes to files under this folder, newest first."""
    reply = _ask("log", as_json, session=session, limit=limit, sessions=sessions)
    entries = reply["sessions" if sessions else "operations"]
    if as_json:
        print_json(entries)
    elif not entries:
        print("No agent has changed a file under this folder.")
    else:
        lines = map(_run, entries) if sessions else (line for e in entries for line in _entry(e))
        print("\n".join(lines))
    if reply["more"]:
        print(f"There are more. To see them: -n {10 * limit}", file=sys.stderr)


@click.command()
@_subject
@_session
@click.option("--stat", is_flag=True, help="Only each file's lines added and removed.")
@_json
def diff(subject: str | None, session: str | None, stat: bool, as_json: bool) -> None:
    """Show one change, or all that await review. Piped, it suits `git apply`."""
    piped = not sys.stdout.isatty() and not as_json
    reply = _ask("diff", as_json, session=session, asStored=piped, **_selected(subject))
    text = reply["diff"]
    for reason in reply["skipped"]:
        print(f"Left out: {one_line(reason)}", file=sys.stderr)
    if as_json:
        shown = {"files": reply["files"]} if stat else {"diff": text}
        print_json(shown | ({"command": reply["command"]} if reply["command"] else {}))
        return
    if reply["command"]:
        print_text(_command(reply["command"]))  # `git apply` passes over it
    if stat:
        print("".join(f"{line}\n" for line in _stat(reply["files"])), end="")
    elif piped:
        print_text(text, end="")
    else:
        in_hunk = False
        for line in inert(text.replace("\r\n", "\n")).split("\n")[:-1]:
            in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff "))
            print(
                _styled(line, fg=_DIFF_COLOURS.get(line[:1]))
                if in_hunk
                else _styled(line, bold=True)
            )


@click.command()
@_subject
@_session
@_json
def keep(subject: str | None, session: str | None, as_json: bool) -> None:
    """Accept changes that await review: one, a path's, a session's, or all under this folder."""
    reply = _ask("accept", as_json, session=session, **_selected(subject))
    print_json(reply) if as_json else print_text(reply["text"])


@click.command()
@_subject
@_session
@click.option("--force", is_flag=True, help="Restore the earlier lines over later changes.")
@click.option("--rest", is_flag=True, help="Leave the files that conflict, and undo the others.")
@_json
def undo(subject: str | None, session: str | None, as_json: bool, **options: bool) -> None:
    """Take back one change, a session's, the latest, or what awaits review under a path.

    Others' later work stays. An undo is a change too: undo its ID to redo.
    """
    selected = _selected(subject)
    reply = _ask("undo", as_json, session=session, umask=current_umask(), **selected, **options)
    print_json(reply) if as_json else print_text(reply["text"])


def _selected(subject: str | None) -> _Json:
    """A number is a change's id. A file that is named by one is spelled `./12`."""
    if subject is None:
        return {}
    if subject.isascii() and subject.isdigit():
        return {"id": click.IntRange(1, 2**62)(subject)}
    folder, name = os.path.split(absolute_path(subject))
    return {"path": join_path(resolved_path(folder), name)}


def _next_steps(reply: _Json) -> list[str]:
    """What a person can do about a conflict."""
    first = ", then ".join(f"`ropewalk undo {each}`" for each in reply.get("undoFirst", [])[:3])
    steps = [
        (first, f"take back the later change first: {first}"),
        (reply.get("hasRest"), "undo the other files: add --rest"),
        (
            reply.get("canForce"),
            "restore the earlier lines anyway, which can be undone: add --force",
        ),
        ("conflicts" in reply, "see the change with `ropewalk diff ID`, and edit the file by hand"),
    ]
    offered = [f"  - {text}" for possible, text in steps if possible]
    return ["You can:", *offered] if offered else []


def _ask(name: str, as_json: bool, **selection: object) -> _Json:
    with closing(Connection.open(wire.home_folder())) as connection:
        if mismatch := version_mismatch(connection.version):
            raise click.ClickException(mismatch)
        try:
            reply: _Json = connection.request(
                f"ropewalk/{name}", {"folder": resolved_path("."), **selection}
            )
        except DAEMON_GONE:
            raise click.ClickException(
                "The daemon stopped. See `ropewalk log` for what landed."
            ) from None
    if not reply["ok"]:
        print_json(reply) if as_json else print(
            inert("\n".join([reply["text"], *_next_steps(reply)])), file=sys.stderr
        )
        sys.exit(1)
    return reply


def _entry(operation: _Json) -> list[str]:
    parts = [
        _styled(str(operation["id"]), fg="yellow"),
        _when(operation),
        _styled(one_line(operation["agent"]), bold=True),
    ]
    parts.append(f"session {one_line(operation['session'])}")
    if undone := operation["undoes"]:
        parts.append(f"undoes {undone[0]}" if len(undone) == 1 else f"undoes {len(undone)} changes")
    if operation["status"] != "done":
        parts.append(f"({operation['status']})")
    lines = [_command(operation["command"])] if "command" in operation else []
    return [
        "  ".join(parts),
        *(f"    {line}" for line in [*lines, *map(_file, operation["files"])]),
    ]


def _command(command: str) -> str:
    return _styled(f"$ {one_line(command)}", fg="cyan")


def _run(run: _Json) -> str:
    totals = f"{_count(run['changes'], 'change')} in {_count(run['files'], 'file')}"
    parts = [_styled(one_line(run["session"]), fg="yellow"), _when(run)]
    parts += [_styled(one_line(run["agent"]), bold=True), totals, _line_counts(run)]
    return "  ".join(parts + [f"({run['undone']} undone)"] * bool(run["undone"]))


def _stat(files: list[_Json]) -> list[str]:
    totals = {key: sum(file[key] for file in files) for key in ("added", "removed")}
    count = _count(len({file["path"] for file in files}), "file")
    return [*map(_file, files), f"{count}  {_line_counts(totals)}"] if files else []


def _file(file: _Json) -> str:
    name = _VERBS.get(file["kind"], "") + one_line(file["path"])
    if "reason" in file:
        return f"{name}  (not recorded: {file['reason']})"
    if file["destination"]:
        return f"moved {name} to {one_line(file['destination'])}"
    return f"{name}  {_line_counts(file)}{'  (unsaved)' if file.get('unsaved') else ''}"


def _line_counts(entry: _Json) -> str:
    added, removed = f"+{entry['added']}", f"-{entry['removed']}"
    return f"{_styled(added, fg='green')} {_styled(removed, fg='red')}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _when(entry: _Json) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry["time"]))


def _styled(text: str, **style: Any) -> str:
    return (
        click.style(text, **style)
        if sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        else text
    )
