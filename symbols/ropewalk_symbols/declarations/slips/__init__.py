"""Probable mistakes in a symbol's new text. They are refused, and never repaired."""
