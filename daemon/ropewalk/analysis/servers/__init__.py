"""Running language servers, and keeping their view of a project exact."""
