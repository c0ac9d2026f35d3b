"""Runs a command in a new network namespace, from which it reaches only the scripted model.

Usage, under `unshare -rn`: isolated.py SOCKET PORT COMMAND... The listener for PORT is made here,
inside the namespace, and handed to the model through its Unix SOCKET.
"""

import fcntl
import os
import socket
import struct
import sys

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1

if __name__ == "__main__":
    address, port, *command = sys.argv[1:]
    with socket.socket(socket.AF_UNIX) as model:
        fcntl.ioctl(model, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        with socket.create_server(("127.0.0.1", int(port))) as listener:
            model.connect(address)
            socket.send_fds(model, [b"!"], [listener.fileno()])
    os.execvp(command[0], command)
