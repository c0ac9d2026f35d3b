"""Finding the errors that a change brought in."""
