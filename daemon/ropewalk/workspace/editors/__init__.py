"""The buffers that editors have open."""
