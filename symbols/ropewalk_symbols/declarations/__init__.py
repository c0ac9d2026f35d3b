"""Finding, selecting, measuring and replacing declarations and blocks."""
