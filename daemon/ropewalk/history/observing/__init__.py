"""Explaining a text that others made: what they undid, redid, moved or wrote."""
