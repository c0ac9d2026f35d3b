"""The tool calls that most tests make."""

import time

from tests.harness.home import wait_until

# A window on a loaded machine can be too slow to answer. Nothing is changed then.
_TRY_AGAIN = ("editor_busy", "busy")


def call(agent, tool, arguments):
    """Sends a call again if the refusal says so, as an agent does."""
    for _ in range(12):
        if (result := agent.call(tool, arguments)).code not in _TRY_AGAIN:
            break
        print(f"Sent again after {result.code}")
        time.sleep(1)
    return result


def replacing(file, old, new):
    return {"path": str(file), "edits": [{"oldString": old, "newString": new}]}


def attempt_replace(agent, file, old, new):
    return call(agent, "edit", replacing(file, old, new))


def replace(agent, file, old, new):
    result = attempt_replace(agent, file, old, new)
    assert result.ok, result.text
    return result


def read(agent, file, **arguments):
    """The text once the window has answered, and not as it was last reported."""

    def once_answered():
        result = agent.call("read", {"path": str(file), **arguments})
        assert result.ok, result.text
        return "not answering" not in result.text and result.text

    return wait_until(once_answered, 60)


def patch(home, root, *lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    return call(home.connect(root, "apply_patch", agent="patcher"), "apply_patch", {"patch": text})
