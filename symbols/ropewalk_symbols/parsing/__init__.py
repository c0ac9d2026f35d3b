"""tree-sitter: its grammars, the trees of recent files, and their budgets."""
