"""Which of a timeline's edits git has. It runs no git itself."""
