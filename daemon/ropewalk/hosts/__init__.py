"""Connecting agent hosts and editors to Ropewalk."""
