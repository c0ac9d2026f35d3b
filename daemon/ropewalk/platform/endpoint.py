"""Where the daemon listens: a Unix socket or a named pipe, which only its user can open.

Either way the file `socket` in the daemon's folder stands for it.
"""

import sys

if sys.platform == "win32":
    from ropewalk.platform.windows.named_pipe import Listener, connect, lasting_address
    from ropewalk.platform.windows.security import make_private_folder
else:
    from ropewalk.platform.posix.unix_socket import (
        Listener,
        connect,
        lasting_address,
        make_private_folder,
    )

__all__ = ["Listener", "connect", "lasting_address", "make_private_folder"]
