"""Windows paths, written with forward slashes and a capital drive letter."""

import ntpath
import re
from os import PathLike

ABSOLUTE_PATTERN = r"^([A-Za-z]:[/\\]|[/\\]{2})[^\x00]*$"

_DRIVE = re.compile(r"[A-Za-z]:")
# Such a name is a device in every folder, and with any extension.
_DEVICE = re.compile(r"(?i)(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\..*)?")
_FORBIDDEN = re.compile(r'[<>"|?*\x01-\x1f]')


def own_path(path: str) -> str:
    path = path.replace("\\", "/")
    if path.startswith("//?/UNC/"):
        return "/" + path[7:]
    if path.startswith("//?/") and _DRIVE.match(path, 4):
        path = path[4:]
    return path[0].upper() + path[1:] if _DRIVE.match(path) else path


def absolute_path(path: str | PathLike[str]) -> str:
    return own_path(ntpath.abspath(path))


def expand_user(path: str) -> str:
    return own_path(ntpath.expanduser(path))


def is_absolute(path: str) -> bool:
    return bool(re.match(ABSOLUTE_PATTERN, path))


def join_path(path: str, *more: str) -> str:
    return own_path(ntpath.join(path, *more))


def normal_path(path: str) -> str:
    return own_path(ntpath.normpath(path))


def relative_path(path: str | PathLike[str], start: str | PathLike[str] | None = None) -> str:
    try:
        return own_path(ntpath.relpath(path, start))
    except ValueError:  # it is on another drive
        return absolute_path(path)


def without_links(path: str) -> str:
    return own_path(ntpath.realpath(path))


def known_spelling(path: str) -> str | None:
    try:
        real = own_path(ntpath.realpath(path, strict=True))
    except OSError:
        return None
    return real if real.lower() == path.lower() else None


def path_in_uri(host: str, path: str) -> str | None:
    # VS Code writes `file:///c%3A/a`, Neovim `file:///C:/a`, and some hosts `file://C:\a`.
    if _DRIVE.match(host):
        path = host + path
    elif host in ("", "localhost"):
        path = path[1:] if _DRIVE.match(path, 1) else path
    else:
        path = f"//{host}{path}"
    return own_path(path) if is_absolute(path) else None


def why_unusable(spelled: str) -> str:
    drive, rest = ntpath.splitdrive(own_path(spelled))
    if drive.startswith(("//./", "//?/")):
        return "is a device's path"
    if drive.endswith(":") and not rest.startswith("/"):
        return f"is relative to the current folder of drive {drive}, not to a root"
    for name in rest.split("/"):
        if ":" in name:
            return "names a stream of a file, as Windows reads a colon"
        if _DEVICE.fullmatch(name):
            return f"holds the name {name}, which Windows reserves for a device"
        if found := _FORBIDDEN.search(name):
            return f"holds the character {found[0]!r}, which Windows forbids in a name"
        if name.endswith((".", " ")) and name not in (".", ".."):
            return "has a name that ends in a dot or a space, which Windows would drop"
    return ""
