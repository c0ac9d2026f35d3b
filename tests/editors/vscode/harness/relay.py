"""`relay.py FAULT FLAG COMMAND...` runs `ropewalk lsp` and spoils the edits that it sends.

The file FLAG exists from the daemon's first message until the relay ends.
"""

import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from ropewalk import wire


def strip_annotations(params):
    del params["edit"]["changeAnnotations"]
    for edit in params["edit"]["documentChanges"][0]["edits"]:
        del edit["annotationId"]


def deliver_late(params):
    time.sleep(params["ropewalk"]["expiresAt"] / 1000 - time.time() + 1.5)


def main(fault, flag, *command):
    spoil = {"strip_annotations": strip_annotations, "deliver_late": deliver_late}[fault]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    lsp = subprocess.Popen(command, stdout=subprocess.PIPE)
    try:
        with suppress(EOFError):
            while True:
                message = json.loads(wire.read_body(lsp.stdout, wire.read_length(lsp.stdout)))
                Path(flag).touch()
                if message.get("method") == "workspace/applyEdit":
                    spoil(message["params"])
                sys.stdout.buffer.write(wire.framed(json.dumps(message).encode()))
                sys.stdout.buffer.flush()
    finally:
        lsp.kill()
        Path(flag).unlink(missing_ok=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
