import pytest


@pytest.fixture
def call(home, root):
    """Calls a tool of the default dialect, in one session."""
    client = home.connect(root)
    return lambda tool, **arguments: client.call(tool, arguments)
