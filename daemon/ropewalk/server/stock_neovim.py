"""Fitting an edit to Neovim's built-in LSP client, which keeps lines and not a text."""

from ropewalk_buffers import Change, Rope, Splice


def fit_to_neovim(rope: Rope, change: Change) -> Change | None:
    """The same change in a form that the client applies exactly; None if there is none.

    The client turns every line break into the buffer's own. It also mishandles a range that reaches
    past the last line: an append gains a blank line, and the final newline cannot be removed.
    """
    ending = b"\r\n" if rope.crlfs and rope.crlfs == rope.newlines else b"\n"
    *earlier, (start, end, text) = change.splices
    for _, _, new in change:
        if any(byte in new.replace(ending, b"") for byte in b"\r\n"):
            return None
    if end < len(rope) or rope.slice(max(end - 1, 0), end) != b"\n":
        return change
    if start == end or not text:  # whole lines come or go, so start at the line break before them
        if start < len(ending) or (earlier and earlier[-1].end > start - len(ending)):
            return None
        start, text = start - len(ending), rope.slice(start - len(ending), start) + text
    if not text.endswith(ending):
        return None
    return Change([*earlier, Splice(start, end - len(ending), text.removesuffix(ending))])
