"""Giving a temporary file the owner, ACL and attributes that the real file must have."""

import msvcrt
import os
import stat
from contextlib import suppress
from typing import Any

import win32file
import win32security as security

from ropewalk.platform.windows.basic_info import BasicInfo, basic_info, set_basic_info, ticks
from ropewalk.platform.windows.errors import as_os_error
from ropewalk.platform.windows.files import open_file

_OWNERS = security.OWNER_SECURITY_INFORMATION | security.GROUP_SECURITY_INFORMATION
_ACL = security.DACL_SECURITY_INFORMATION
# Without this request, setting an ACL clears its mark of being inherited.
_AUTO_INHERIT_REQUEST = 0x0100


def copy_metadata(source: str, status: os.stat_result, descriptor: int) -> bool:
    """Makes an open file match `source` in owner, ACL, attributes and time of creation.

    Returns False if that cannot be done exactly, as for a file that is compressed, encrypted, kept
    in a cloud, or has other streams.
    """
    handle = msvcrt.get_osfhandle(descriptor)
    try:
        with as_os_error(source), open(open_file(source), "rb") as original:
            old = basic_info(msvcrt.get_osfhandle(original.fileno()))
            attributes = old.attributes | stat.FILE_ATTRIBUTE_ARCHIVE  # which any write sets
            attributes &= ~stat.FILE_ATTRIBUTE_NORMAL
            set_basic_info(handle, BasicInfo(created=old.created, attributes=attributes))
            return (
                basic_info(handle).attributes == attributes
                and not _has_streams(source)
                and _copy_security(source, win32file.GetFinalPathNameByHandle(handle, 0))
            )
    except OSError:
        return False


def inherit_metadata(folder: str, mode: int, descriptor: int) -> bool:
    """Always False: a file inherits a folder's ACL only by being made there."""
    return False


def keep_basics(descriptor: int, status: os.stat_result, *, mode: bool) -> None:
    """Gives an open file the times of another. Its mode is only an attribute here."""
    times = BasicInfo(accessed=ticks(status.st_atime_ns), written=ticks(status.st_mtime_ns))
    set_basic_info(msvcrt.get_osfhandle(descriptor), times)


def _has_streams(path: str) -> bool:
    with suppress(OSError), as_os_error():  # the file system has none
        return len(win32file.FindStreams(path)) > 1  # type: ignore[arg-type]
    return False


def _copy_security(source: str, target: str) -> bool:
    for parts in (_OWNERS, _ACL):
        wanted: Any = security.GetFileSecurity(source, parts)
        if (text := _as_text(wanted, parts)) == _text_of(target, parts):
            continue
        if wanted.GetSecurityDescriptorControl()[0] & security.SE_DACL_AUTO_INHERITED:
            wanted.SetSecurityDescriptorControl(_AUTO_INHERIT_REQUEST, _AUTO_INHERIT_REQUEST)
        security.SetFileSecurity(target, parts, wanted)
        if text != _text_of(target, parts):
            return False
    return True


def _text_of(path: str, parts: int) -> str:
    return _as_text(security.GetFileSecurity(path, parts), parts)


def _as_text(descriptor: Any, parts: int) -> str:
    return security.ConvertSecurityDescriptorToStringSecurityDescriptor(
        descriptor, security.SDDL_REVISION_1, parts
    )
