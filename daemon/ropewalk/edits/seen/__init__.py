"""What a session has been shown of a file, and what has changed since."""
