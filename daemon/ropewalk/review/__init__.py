"""What awaits a person's review, and keeping, undoing and showing agents' changes."""
