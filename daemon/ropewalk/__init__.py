"""Exact, verified file edits for coding agents. `connect` gives a client of the daemon."""

from ropewalk.bridge.client import Client, connect
from ropewalk.bridge.launch import DaemonError
from ropewalk.bridge.result import FileResult, Result

__all__ = ["Client", "DaemonError", "FileResult", "Result", "connect"]
