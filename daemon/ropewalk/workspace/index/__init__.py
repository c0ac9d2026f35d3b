"""Listing and searching the files under a root."""
