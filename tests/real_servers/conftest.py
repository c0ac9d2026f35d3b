import pytest

from tests.harness.servers import home_with_servers


@pytest.fixture(scope="session")
def traps(tmp_path_factory):
    """Stand-ins, first on the servers' PATH, for programs that download or build. Each leaves a mark."""
    folder = tmp_path_factory.mktemp("traps")
    for name in ("npm", "uv", "gcc", "cc", "gopackagesdriver"):
        (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >> {folder}/ran\nexit 1\n')
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def home(traps):
    """Edits wait for the servers, so that no test races one."""
    with home_with_servers(first_on_path=[traps], wait_seconds=60) as shared:
        settings = shared.path / "settings.toml"
        settings.write_text('deny = ["vault.*"]\n' + settings.read_text())
        yield shared


@pytest.fixture
def agent(home, root):
    return home.connect(root, "exact")
