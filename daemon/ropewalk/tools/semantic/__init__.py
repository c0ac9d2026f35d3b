"""What language servers add to calls: new errors, and the parts of `rename` and `references`."""
