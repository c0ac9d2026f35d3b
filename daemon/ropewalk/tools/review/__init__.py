"""What a person asks about agents' changes, from the terminal or an editor."""
