"""The one path by which a call changes files, and its rollback."""
