import contextlib
import shutil
import sys

import pytest
from network import Relay
from programs import BUILD, ROOT, Daemon
from subject import Server, Subject

pytest.register_assert_rewrite("checks")

DRIVERS = ROOT / "tests/clients/drivers"
# "asyncio" is Python's other client.
LANGUAGES = ["cpp", "python", "asyncio", "typescript", "csharp", "go"]
DEFAULT_LANGUAGES = LANGUAGES[:4]
# These test only code that Python's two clients share.
NOT_FOR_ASYNCIO = {"test_components", "test_conformance", "test_mirror", "test_unix_socket"}


def pytest_addoption(parser):
    parser.addoption(
        "--language",
        action="append",
        choices=LANGUAGES,
        help=f"a client to test; repeat it for several (default: {', '.join(DEFAULT_LANGUAGES)})",
    )


def chosen_languages(config):
    return config.getoption("language") or DEFAULT_LANGUAGES


def language_of(item):
    """A test is of its parameter `language`, or of the one in its file's name, or of all."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    named = parameters.get("language", item.path.stem.split("_")[1])
    return named if named in LANGUAGES else None


def is_wanted(item):
    language = language_of(item)
    if language == "asyncio" and item.path.stem in NOT_FOR_ASYNCIO:
        return False
    return language in (None, *chosen_languages(item.config))


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session")
def node_project(tmp_path_factory):
    """A folder in which `import "physd"` works."""
    folder = tmp_path_factory.mktemp("node")
    (folder / "node_modules").symlink_to(ROOT / "clients/node_modules")
    return folder


@pytest.fixture(scope="session")
def drivers(pytestconfig, node_project):
    """The command of each that was chosen. "web" is the TypeScript client's build for browsers."""
    script = shutil.copy(DRIVERS / "driver.mjs", node_project)
    commands = {
        "cpp": [BUILD / "bin/conformance_driver"],
        "python": [sys.executable, DRIVERS / "driver.py"],
        "asyncio": [sys.executable, DRIVERS / "driver.py", "--asyncio"],
        "typescript": ["node", script],
        "csharp": [BUILD / "bin/conformance_driver_csharp"],
        "go": [BUILD / "bin/conformance_driver_go"],
    }
    chosen = {language: commands[language] for language in chosen_languages(pytestconfig)}
    if "typescript" in chosen:
        chosen["web"] = ["node", "--conditions=browser", script]
    return chosen


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


@pytest.fixture
def client(language, drivers):
    with Subject(drivers[language]) as subject:
        yield subject


@pytest.fixture
def successor(language, drivers, daemon):
    """A second process, which is connected to the daemon."""
    with Subject(drivers[language]) as subject:
        subject.connect(server=daemon.address)
        yield subject


@pytest.fixture
def daemon():
    with Daemon() as started:
        yield started


@pytest.fixture
def server(daemon):
    return Server(daemon.address)


@pytest.fixture
def relay(daemon, client):
    """It stands before the daemon, and `client` is connected through it."""
    with contextlib.closing(Relay(daemon.address)) as started:
        client.connect(server=started.address)
        yield started
