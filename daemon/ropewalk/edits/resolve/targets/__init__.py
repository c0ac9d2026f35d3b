"""Turns each kind of edit target into splices of the current text. `dispatch` is the way in."""
