"""Shorthands for the tests of language servers."""

import os

from tests.harness.agents import done


def edit(agent, path, old, new):
    return done(agent.call("Edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}))


def places(result, root):
    """Where an answer says that there are new errors, such as `a.py:3`."""
    return [f"{os.path.relpath(each['path'], root)}:{each['line']}" for each in result.new_errors]


def rename(agent, path, symbol, new_name, **more):
    return agent.call("rename", {"path": path, "symbol": symbol, "new_name": new_name, **more})
