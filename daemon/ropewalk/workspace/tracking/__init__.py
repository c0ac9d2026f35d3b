"""Keeping each edited file's timeline in step with the disk, the editors and git."""
