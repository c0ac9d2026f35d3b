"""Reading text without a grammar: lines, brackets, comments and literals."""
