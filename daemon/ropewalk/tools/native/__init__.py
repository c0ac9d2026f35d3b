"""The requests by which adapters put Ropewalk under an agent host's own tools."""
