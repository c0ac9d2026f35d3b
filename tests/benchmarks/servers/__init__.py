"""New errors, renames and moves on real projects, judged by each server's own command line."""
