"""The daemon as a client of language servers: new errors, renames and references."""
