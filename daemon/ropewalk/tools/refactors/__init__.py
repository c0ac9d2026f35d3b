"""The tools that change many places in one call: `replace`, `move` and `delete`."""
