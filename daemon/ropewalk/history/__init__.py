"""What happened to each file, and how to take it back."""
