"""A daemon in user and mount namespaces of its own, with real mounts that need no privilege."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.harness.home import wait_until

DAEMON = [sys.executable, "-m", "ropewalk", "daemon"]


@contextmanager
def daemon_with_mounts(home, binds, command=DAEMON):
    """`binds` maps each mount point to what is mounted there. The test sees only the latter."""
    script = 'while [ "$1" != -- ]; do mount --bind "$1" "$2"; shift 2; done; shift; exec "$@"'
    pairs = [str(path) for point, source in binds.items() for path in (source, point)]
    process = subprocess.Popen(
        ["unshare", "-rm", "sh", "-ec", script, "sh", *pairs, "--", *command],
        env=home.env,
        cwd=Path(__file__).parents[2],
    )
    try:
        wait_until(lambda: home.status() or process.poll() is not None)
        assert process.poll() is None, "this test needs user namespaces"
        yield process
    finally:
        process.kill()
        process.wait()
