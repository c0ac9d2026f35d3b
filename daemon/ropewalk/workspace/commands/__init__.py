"""Recording what shell commands change."""
