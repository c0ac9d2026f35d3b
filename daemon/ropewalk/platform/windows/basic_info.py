"""A file's times and attributes, exactly. pywin32 would round the times."""

import ctypes
from ctypes import wintypes

_FILE_BASIC_INFO = 0
_TICKS_TO_1970 = 116_444_736_000_000_000
_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)


class BasicInfo(ctypes.Structure):
    """FILE_BASIC_INFO. When it is set, a field that is 0 is left as it was."""

    _fields_ = (
        *((name, ctypes.c_int64) for name in ("created", "accessed", "written", "changed")),
        ("attributes", wintypes.DWORD),
    )


def basic_info(handle: int) -> BasicInfo:
    """That of an open file."""
    _exchange("GetFileInformationByHandleEx", handle, info := BasicInfo())
    return info


def set_basic_info(handle: int, info: BasicInfo) -> None:
    """Changes that of a file which is open for writing."""
    _exchange("SetFileInformationByHandle", handle, info)


def unix_nanoseconds(ticks: int) -> int:
    """A time as Python counts it; 0 for one that the file system does not keep."""
    return ticks and (ticks - _TICKS_TO_1970) * 100


def ticks(nanoseconds: int) -> int:
    """A time as Windows counts it."""
    return nanoseconds // 100 + _TICKS_TO_1970


def _exchange(function: str, handle: int, info: BasicInfo) -> None:
    arguments = wintypes.HANDLE(handle), _FILE_BASIC_INFO, ctypes.byref(info), ctypes.sizeof(info)
    if not getattr(_KERNEL, function)(*arguments):
        raise ctypes.WinError(ctypes.get_last_error())
