"""The operations on files that differ by system. The modules in `posix` describe each."""

import sys

if sys.platform == "win32":
    from ropewalk.platform.windows.files import (
        can_rename,
        entry_status,
        file_status,
        flush,
        open_file,
        remove,
        rename,
        replace,
        start_writeback,
        sync_folder,
    )
    from ropewalk.platform.windows.metadata import copy_metadata, inherit_metadata, keep_basics
else:
    from ropewalk.platform.posix.files import (
        can_rename,
        entry_status,
        file_status,
        flush,
        open_file,
        remove,
        rename,
        replace,
        start_writeback,
        sync_folder,
    )
    from ropewalk.platform.posix.metadata import copy_metadata, inherit_metadata, keep_basics

__all__ = [
    "can_rename",
    "copy_metadata",
    "entry_status",
    "file_status",
    "flush",
    "inherit_metadata",
    "keep_basics",
    "open_file",
    "remove",
    "rename",
    "replace",
    "start_writeback",
    "sync_folder",
]
