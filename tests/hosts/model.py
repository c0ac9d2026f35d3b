"""A model that says what its test tells it to, one turn at a time."""

import json
import queue
import socket
import sys
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from tests.hosts import model_apis

# Each host has a network namespace of its own, so all can use one port.
_PORT = 8080
URL = f"http://127.0.0.1:{_PORT}"
_PATIENCE_SECONDS = 120


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        arrived = time.perf_counter()
        request = json.loads(self.rfile.read(int(self.headers["content-length"])) or "{}")
        is_turn = model_apis.is_turn(request) and "count" not in self.path.lower()
        calls = self.server.take_turn(request, arrived) if is_turn else []
        kind, body = model_apis.reply(self.path, request, calls)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())


class Model:
    """Serves the one host process that is started with `isolating`.

    `request` is the latest that the host made, and `seconds` how long it took over the last turn.
    """

    def __init__(self, address):
        self.request = None
        self.seconds = self._sent = 0.0
        self._address = str(address)
        self._turns = queue.Queue()
        self._is_asked = False
        self._answer = None
        self._listeners = [socket.create_server(self._address, family=socket.AF_UNIX)]
        threading.Thread(target=self._serve, daemon=True).start()

    def isolating(self, command):
        """The command line that runs `command` with no network but this model."""
        wrapper = [sys.executable, "-IS", Path(__file__).with_name("isolated.py")]
        return [*map(str, ["unshare", "-rn", *wrapper, self._address, _PORT, *command])]

    def call(self, tool, arguments):
        """Calls a tool, and gives all that the host tells the model in return."""
        self.send((tool, arguments))
        return self.result()

    def send(self, *calls):
        """Answers with parallel calls, each (tool, arguments). With none, ends the agent's turn."""
        self.result()
        self._is_asked, self._sent = False, time.perf_counter()
        self._answer.put([(f"toolu_{uuid.uuid4().hex[:20]}", *call) for call in calls])

    def result(self):
        """Waits for the host's next request, and gives the text that is new in it."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._is_asked:
            with suppress(queue.Empty):
                self.request, self._answer, arrived = self._turns.get(timeout=0.2)
                self._is_asked, self.seconds = True, arrived - self._sent
                break
            assert self.is_running() and time.monotonic() < deadline, (
                f"The host asks the model nothing more.\n{self.output()}"
            )
        return model_apis.news(self.request)

    def tools(self):
        """The names of the tools that the model is offered."""
        self.result()
        return model_apis.tool_names(self.request)

    def is_running(self):
        raise NotImplementedError

    def output(self):
        """What the person has been shown."""
        raise NotImplementedError

    def close(self):
        for listener in self._listeners:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def take_turn(self, request, arrived):
        answer = queue.Queue()
        self._turns.put((request, answer, arrived))
        return answer.get()

    def _serve(self):
        with suppress(OSError):
            with self._listeners[0].accept()[0] as wrapper:
                listener = socket.socket(fileno=socket.recv_fds(wrapper, 1, 1)[1][0])
            self._listeners.append(listener)
            while True:
                threading.Thread(target=self._handle, args=listener.accept(), daemon=True).start()

    def _handle(self, connection, address):
        with connection, suppress(OSError):
            _Handler(connection, address, self)
