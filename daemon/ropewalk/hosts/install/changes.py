"""Works out the changes that install or remove a target, and makes them.

Everything is planned before anything is written, so a refusal leaves the host as it was. A receipt
in the host's folder lists what is ours, so that any later version can take exactly that out.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from ropewalk.hosts.install.target import InstallError, Memo, Target
from ropewalk.platform.files import copy_metadata, flush
from ropewalk.platform.paths import is_absolute, normal_path, relative_path
from ropewalk.platform.processes.shell import command_line
from ropewalk_buffers import decode

_RECEIPT = ".ropewalk-install.json"
_COMMAND_SECONDS = 120


class _Receipt(msgspec.Struct, omit_defaults=True):
    """What an installation put in a host's folder, by paths relative to that."""

    files: list[str] = []
    # Folders, and the person's settings file, that did not exist before. They go once empty.
    created: list[str] = []
    memos: dict[str, Memo] = {}
    package: str = ""


@dataclass(frozen=True)
class Change:
    """One step. Those without a `verb` are book-keeping, and are not shown."""

    verb: str
    subject: str
    make: Callable[[], object]


def is_installed(target: Target) -> bool:
    """Whether `install` has been run, whatever has happened since."""
    return (target.folder / _RECEIPT).exists()


def plan_install(target: Target, *, ask_host: bool = True) -> list[Change]:
    """What is still to be done. Without `ask_host` no program of the host's is started."""
    folder, old = target.folder, _read_receipt(target)
    new = _Receipt(sorted(target.files), old.created, dict(old.memos))
    contents: dict[str, bytes | None] = dict.fromkeys(old.files)
    for name, text in target.files.items():
        contents[name] = text.encode(errors="surrogateescape")
        if name not in old.files and _read(folder / name) not in (None, contents[name]):
            raise InstallError(f"{folder / name} was not made by Ropewalk. Move it away first.")
    # One setting may refer to a place in another, so they are renewed together.
    for setting in () if _has_settings(target) else target.settings:
        with _editing(folder / setting.file) as (text, encode):
            rest = setting.remove(text, old.memos.get(setting.file, {}))
            renewed, new.memos[setting.file] = setting.add(rest)
            if renewed != text:
                contents[setting.file] = encode(renewed)
    missing = {
        relative_path(path, folder)
        for name in (_RECEIPT, *(name for name, content in contents.items() if content))
        for path in (folder / name, *(folder / name).parents)
        if not os.path.lexists(path)
    }
    new.created = sorted({*old.created, *missing} - {_RECEIPT, *new.files})
    changes = _file_changes(folder, contents)
    if package := target.package:
        new.package = package.digest()
        if new.package != old.package or (ask_host and not package.is_installed()):
            changes.insert(0, _command(package.command(installing=True)))
    if new == old and is_installed(target):
        return changes
    receipt = msgspec.json.format(msgspec.json.encode(new)) + b"\n"
    # Before the files, so that an install which is cut short can be repeated or taken back.
    at = sum(change.verb == "run" for change in changes)
    changes.insert(at, Change("", "", partial(_write, folder / _RECEIPT, receipt)))
    return changes


def plan_uninstall(target: Target, *, ask_host: bool = True) -> list[Change]:
    """What takes the installation out, and gives the person's files their earlier bytes."""
    folder, receipt = target.folder, _read_receipt(target)
    contents: dict[str, bytes | None] = {}
    for setting in target.settings:
        with _editing(folder / setting.file) as (text, encode):
            if (rest := setting.remove(text, receipt.memos.get(setting.file, {}))) != text:
                was_ours = not rest and setting.file in receipt.created
                contents[setting.file] = None if was_ours else encode(rest)
    # With the receipt lost, a file is still known by being just what we would write.
    for name, text in target.files.items():
        if _read(folder / name) == text.encode(errors="surrogateescape"):
            contents[name] = None
    changes = _file_changes(folder, contents | dict.fromkeys(receipt.files))
    if (package := target.package) and (package.is_installed() if ask_host else receipt.package):
        changes.insert(0, _command(package.command(installing=False)))
    if is_installed(target):
        changes.append(Change("", "", partial(_tidy, folder, receipt.created)))
    return changes


def run(command: list[str]) -> str:
    """The output of a host's command; InstallError if it fails."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InstallError(f"`{command_line(command)}` took over {_COMMAND_SECONDS} s.") from None
    if done.returncode:
        raise InstallError(
            f"`{command_line(command)}` failed: {(done.stderr or done.stdout).strip()}"
        )
    return done.stdout


def _has_settings(target: Target) -> bool:
    for setting in target.settings:
        with _editing(target.folder / setting.file) as (text, _):
            if not setting.is_in(text):
                return False
    return True


def _command(command: list[str]) -> Change:
    return Change("run", command_line(command), partial(run, command))


def _read_receipt(target: Target) -> _Receipt:
    file = target.folder / _RECEIPT
    try:
        receipt = msgspec.json.decode(_read(file) or b"{}", type=_Receipt)
    except msgspec.DecodeError as error:
        raise InstallError(f"{file} is damaged ({error}). Delete it, and try again.") from None
    if any(is_absolute(name) or ".." in Path(name).parts for name in receipt.files):
        raise InstallError(f"{file} lists a file outside its folder. Delete it, and try again.")
    return receipt


@contextmanager
def _editing(file: Path) -> Iterator[tuple[str, Callable[[str], bytes]]]:
    """Gives a settings file's text, and the function that stores a text in the same form."""
    try:
        text, form = decode(_read(file) or b"")
        yield (
            text.decode(errors="surrogateescape"),
            lambda new: form.encode(new.encode(errors="surrogateescape")),
        )
    except (ValueError, RecursionError) as error:
        raise InstallError(f"{file} cannot be edited: {error}. Mend it, and try again.") from None


def _file_changes(folder: Path, contents: dict[str, bytes | None]) -> list[Change]:
    changes = []
    for name, content in contents.items():
        file = folder / name
        if content == (old := _read(file)):
            continue
        real = file.resolve()
        nearest = next(path for path in (real, *real.parents) if path.exists())
        if not os.access(nearest, os.W_OK):
            raise InstallError(f"{nearest} is read-only. Make it writable, and try again.")
        if content is None:
            changes.append(Change("delete", str(file), file.unlink))
        else:
            verb = "create" if old is None else "change"
            changes.append(Change(verb, str(file), partial(_write, real, content)))
    return changes


def _read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _write(file: Path, content: bytes) -> None:
    """Replaces a file in one step, unless a new inode would lose its other names or its owner."""
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.exists() and (status := file.stat()).st_nlink == 1:
        with suppress(PermissionError), tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            with open(staged := Path(scratch, file.name), "wb") as stream:
                stream.write(content)
                stream.flush()
                is_alike = copy_metadata(str(file), status, stream.fileno())
                flush(stream.fileno())
            if is_alike:
                staged.replace(file)
                return
    file.write_bytes(content)


def _tidy(folder: Path, created: list[str]) -> None:
    (folder / _RECEIPT).unlink()
    for path in sorted((normal_path(str(folder / name)) for name in created), reverse=True):
        with suppress(OSError):  # the host has put something there since
            os.rmdir(path)
