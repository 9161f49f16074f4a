import shutil
import sys

import pytest
from programs import BIN, ROOT, Daemon
from subject import Server, Subject

DRIVERS = ROOT / "tests/clients/drivers"


@pytest.fixture(scope="session")
def node_project(tmp_path_factory):
    """A folder in which `import "physd"` works."""
    folder = tmp_path_factory.mktemp("node")
    (folder / "node_modules").symlink_to(ROOT / "clients/node_modules")
    return folder


@pytest.fixture(params=["cpp", "python", "typescript"])
def client(request, node_project):
    commands = {
        "cpp": [BIN / "conformance_driver"],
        "python": [sys.executable, DRIVERS / "driver.py"],
        "typescript": ["node", shutil.copy(DRIVERS / "driver.mjs", node_project)],
    }
    subject = Subject(commands[request.param])
    yield subject
    subject.stop()


@pytest.fixture
def daemon():
    with Daemon() as started:
        yield started


@pytest.fixture
def server(daemon):
    return Server(daemon.address)
