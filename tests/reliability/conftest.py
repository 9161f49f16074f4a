import pytest
from daemons import Daemon


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=5, help="of kill -9")
    parser.addoption("--seeds", type=int, default=3, help="of random calls")
    parser.addoption("--soak-minutes", type=float, default=0)


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))


@pytest.fixture
def start(tmp_path):
    """Starts daemons. Each that is still running at the end must stop cleanly."""
    daemons = []

    def start_daemon(*flags, **options):
        daemons.append(Daemon(tmp_path / f"log-{len(daemons)}", flags, **options))
        return daemons[-1]

    yield start_daemon
    statuses = [(daemon.stop(), daemon.log()) for daemon in daemons if not daemon.ended]
    for status, log in statuses:
        assert status == 0, log


@pytest.fixture
def data(tmp_path):
    return f"--data-dir={tmp_path / 'data'}"
