"""A FUSE file system that keeps each name's spelling and ignores case and Unicode form, as APFS does."""

import errno
import os
import subprocess
import sys
import tempfile
import unicodedata
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from tests.harness.home import wait_until

# Under a folder of this name a rename of case alone does nothing, as on Linux's own folding disks.
AS_ON_LINUX = "as-on-linux"


@contextmanager
def folding_disk():
    """An empty folder on such a disk."""
    with tempfile.TemporaryDirectory(prefix="folding-") as scratch:
        store, mount = Path(scratch, "store").resolve(), Path(scratch, "Disk").resolve()
        store.mkdir()
        mount.mkdir()
        server = subprocess.Popen(
            [sys.executable, "-m", __name__, store, mount], cwd=Path(__file__).parents[2]
        )
        try:
            wait_until(lambda: mount.is_mount() or server.poll() is not None)
            assert mount.is_mount(), "these tests need FUSE"
            yield mount
        finally:
            subprocess.run(["fusermount3", "-uz", mount])
            server.kill()
            server.wait()


def names(root):
    """Each file as its folders spell it."""
    return sorted(
        os.path.relpath(os.path.join(folder, name), root).replace(os.sep, "/")
        for folder, _, files in os.walk(root)
        for name in files
    )


def change_case(file, name):
    """Goes by way of a third name, as Linux and Wine take a rename onto itself as done."""
    file.rename(file.with_name("aside")).rename(file.with_name(name))


@cache
def _key(name):
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


class _Disk:
    use_ns = True

    def __init__(self, store):
        self._store = store

    def _at(self, path):
        if os.access(place := self._store + path, os.F_OK, follow_symlinks=False):
            return place
        place = self._store
        for name in filter(None, path.split("/")):
            if not os.access(f"{place}/{name}", os.F_OK, follow_symlinks=False):
                key = _key(name)
                with suppress(OSError):
                    name = next((each for each in os.listdir(place) if _key(each) == key), name)
            place += f"/{name}"
        return place

    def getattr(self, path, handle=None):
        status = os.fstat(handle) if path is None else os.lstat(self._at(path))
        fields = ("mode", "ino", "nlink", "uid", "gid", "size", "blocks", "rdev")
        times = {f"st_{each}time": getattr(status, f"st_{each}time_ns") for each in "amc"}
        return {f"st_{each}": getattr(status, f"st_{each}") for each in fields} | times

    def readdir(self, path, handle):
        with os.scandir(self._at(path)) as entries:
            return [(entry.name, {"st_ino": entry.inode()}, 0) for entry in entries]

    def rename(self, old, new):
        source, target = self._at(old), self._at(new)
        # A rename onto another file keeps that one's spelling. One onto itself takes the new one.
        if source == target and f"/{AS_ON_LINUX}/" not in new:
            target = os.path.join(os.path.dirname(target), os.path.basename(new))
        os.rename(source, target)

    def access(self, path, mode):
        os.lstat(place := self._at(path))
        return 0 if os.access(place, mode) else -errno.EACCES

    def open(self, path, flags):
        return os.open(self._at(path), flags)

    def create(self, path, mode, flags):
        return os.open(self._at(path), flags, mode)

    def read(self, path, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, path, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def truncate(self, path, length, handle=None):
        os.truncate(self._at(path), length)

    def release(self, path, handle):
        os.close(handle)

    def link(self, new, old):
        os.link(self._at(old), self._at(new))

    def symlink(self, new, target):
        os.symlink(target, self._at(new))

    def utimens(self, path, times=None):
        os.utime(self._at(path), **({"ns": times} if times else {}), follow_symlinks=False)

    def chown(self, path, user, group):
        os.lchown(self._at(path), user, group)

    def getxattr(self, path, name, position=0):
        return os.getxattr(self._at(path), name, follow_symlinks=False)

    def setxattr(self, path, name, value, options, position=0):
        os.setxattr(self._at(path), name, value, options, follow_symlinks=False)

    def __getattr__(self, name):
        plain = (
            "chmod", "listxattr", "mkdir", "mknod", "readlink", "removexattr", "rmdir", "unlink",
        )  # fmt: skip
        if name not in plain:
            raise AttributeError(name)
        return lambda path, *more: getattr(os, name)(self._at(path), *more)


if __name__ == "__main__":
    import logging

    import mfusepy

    logging.disable()  # it would report each missing file
    os.umask(0)
    # Each spelling is another file to the kernel, which must therefore remember nothing.
    uncached = {"entry_timeout": 0, "attr_timeout": 0, "negative_timeout": 0}
    options = {"foreground": True, "nothreads": True, "use_ino": True, "hard_remove": True}
    mfusepy.FUSE(_Disk(sys.argv[1]), sys.argv[2], **options, **uncached)
