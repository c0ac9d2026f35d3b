"""Adds a fault to each daemon that a test's clients start, successors included."""

_SITE = """\
import sys

if "daemon" in sys.orig_argv:
    from ropewalk.tools import calls
    from ropewalk.workspace.editors.open_buffers import OpenBuffers

    def _context(workspace, call, *rest, real=calls._context):
        {before_call}
        return real(workspace, call, *rest)

    def changed(self, buffer, *rest, real=OpenBuffers.changed):
        {before_change}
        return real(self, buffer, *rest)

    calls._context, OpenBuffers.changed = _context, changed
"""


def patch_daemons(home, folder, monkeypatch, *, before_call="pass", before_change="pass"):
    """Each fault is one line of Python, which sees the `call` or the `buffer`."""
    source = _SITE.format(before_call=before_call, before_change=before_change)
    (folder / "sitecustomize.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    home.env["PYTHONPATH"] = str(folder)
