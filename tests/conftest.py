import signal
import sys
from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck, settings

from tests.harness.folding_disk import folding_disk
from tests.harness.home import Home

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell starts a background job with SIGINT ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def home():
    """One daemon for all the tests that leave it running."""
    with Home() as shared:
        yield shared


@pytest.fixture
def own_home():
    """A daemon that the test may stop, kill or damage."""
    with Home() as own:
        yield own


@pytest.fixture(scope="session")
def other_disk(request):
    """With --folding, a disk that ignores case and Unicode form."""
    with folding_disk() if request.config.getoption("--folding") else nullcontext() as folder:
        yield folder


@pytest.fixture
def tmp_path(tmp_path, other_disk):
    if not other_disk:
        return tmp_path
    (other_disk / tmp_path.name).mkdir()
    return other_disk / tmp_path.name


@pytest.fixture
def root(tmp_path):
    """An empty project."""
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


def pytest_addoption(parser):
    parser.addoption("--stress", action="store_true", help="Run tests/stress at full length.")
    parser.addoption("--folding", action="store_true", help="Work on a disk that folds names.")
    parser.addoption("--seeds", metavar="FIRST:END", help="The random histories to run.")


@pytest.fixture
def scale(request):
    """Picks the quick figure, or under `make stress` the long one. Wine may need a smaller one."""

    def pick(quick, long, *, wine=None):
        if request.config.getoption("--stress"):
            return long
        return wine if wine and sys.platform == "win32" else quick

    return pick
