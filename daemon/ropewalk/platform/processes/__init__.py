"""Starting, limiting and ending processes, and their standard streams."""
