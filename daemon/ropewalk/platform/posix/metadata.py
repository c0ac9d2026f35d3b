"""Giving a temporary file the owner, mode and attributes that the real file must have."""

import os
import stat
import sys

if sys.platform == "darwin":
    from xattr import getxattr, listxattr, removexattr, setxattr
else:
    from os import getxattr, listxattr, removexattr, setxattr

# What Linux reports for an owner that this user namespace does not map.
_UNMAPPED_ID = 65534


def copy_metadata(source: str | int, status: os.stat_result, descriptor: int) -> bool:
    """Makes an open file match `source` in owner, mode, ACL and extended attributes.

    Returns False if that cannot be done exactly.
    """
    try:
        made = os.fstat(descriptor)
        if (made.st_uid, made.st_gid) != (status.st_uid, status.st_gid):
            # In a container this id may also be a real user's, so that chown would succeed.
            if _UNMAPPED_ID in (status.st_uid, status.st_gid):
                return False
            os.fchown(descriptor, status.st_uid, status.st_gid)
        names = _attribute_names(source)
        for inherited in _attribute_names(descriptor) - names:
            if inherited.startswith("system."):  # the default ACL of the folder it was made in
                removexattr(descriptor, inherited)
        for name in names:
            setxattr(descriptor, name, getxattr(source, name))
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
    except OSError:
        return False
    return True


def inherit_metadata(folder: str, mode: int, descriptor: int) -> bool:
    """Gives an open file the group, ACL and security label of a file that is made in `folder`.

    Returns False if the system cannot make a nameless file there to show what those are.
    """
    if sys.platform != "linux":
        return False
    try:
        sample = os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    except OSError:
        return False
    try:
        return copy_metadata(sample, os.fstat(sample), descriptor)
    finally:
        os.close(sample)


def keep_basics(descriptor: int, status: os.stat_result, *, mode: bool) -> None:
    """Gives an open file the times of another, and with `mode` its permissions."""
    if mode:
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode) & 0o777)
    os.utime(descriptor, ns=(status.st_atime_ns, status.st_mtime_ns))


def _attribute_names(file: str | int) -> set[str]:
    try:
        return set(listxattr(file))
    except OSError:  # the file system has no extended attributes
        return set()
