"""The system's reports of changes in folders."""

import select
import sys
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import psutil

from ropewalk.platform.files import file_status

# On any other file system, such as NFS or a share from a VM's host, a write may raise no event.
_LOCAL_FILE_SYSTEMS = {
    *("bcachefs", "btrfs", "ecryptfs", "exfat", "ext2", "ext3", "ext4", "f2fs", "jfs", "ntfs3"),
    *("overlay", "ramfs", "tmpfs", "vfat", "xfs", "zfs"),
}


class FolderEvents:
    """Linux's inotify. It leaves half of the user's watches to other programs."""

    def __init__(self) -> None:
        from inotify_simple import INotify, flags, masks

        with open("/proc/sys/fs/inotify/max_user_watches") as limit:
            self._most_watches = int(limit.read()) // 2
        self._queue: Any = INotify()
        reading = flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE
        self._mask = masks.ALL_EVENTS & ~reading | flags.ONLYDIR | flags.DONT_FOLLOW

    @classmethod
    def open(cls) -> FolderEvents | None:
        """None on a system whose events may come after the write has returned."""
        with suppress(OSError):
            return cls() if sys.platform == "linux" else None
        return None

    def add(self, folder: str, in_use: int) -> int | None:
        with suppress(OSError):
            if in_use < self._most_watches and _is_local(folder):
                return int(self._queue.add_watch(folder, self._mask))
        return None

    def remove(self, watch: int) -> None:
        with suppress(OSError):  # it went with its folder
            self._queue.rm_watch(watch)

    def wait(self, seconds: float) -> None:
        """Returns when there is an event to read, or after some time."""
        select.select([self._queue], [], [], seconds)

    def read(self) -> list[tuple[int, str]]:
        """Each event's watch, and the name in its folder; none for the folder itself."""
        return [(event.wd, event.name) for event in self._queue.read(timeout=0)]


_is_local_by_device: dict[int, bool] = {}


def _is_local(folder: str) -> bool:
    if (device := file_status(folder).st_dev) not in _is_local_by_device:
        kinds = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
        above = map(str, PurePath(folder, "file").parents)
        holding = next((each for each in above if each in kinds), "")
        _is_local_by_device[device] = kinds.get(holding) in _LOCAL_FILE_SYSTEMS
    return _is_local_by_device[device]
