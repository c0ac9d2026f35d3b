"""Finding and listing files: `search`, and the view of a folder."""
