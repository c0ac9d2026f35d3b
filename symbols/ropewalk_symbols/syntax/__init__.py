"""The syntax check: cut an fragment around the edit, have it judged, and keep what is new."""
