"""Runs the examples of docs/clients/ and docs/game-servers.md, from the checkout's root."""

import re
import sys

import pytest
from manual import PAGES, aimed_at, blocks, check_falling_box, examples, falling_box
from programs import BUILD, ROOT, Daemon, run

EXTENSIONS = {"python": "py", "csharp": "cs"}


@pytest.fixture(params=["cpp", "python", "typescript", "csharp", "go"])
def language(request):
    """Python's page has the examples of asyncio too."""
    return request.param


@pytest.fixture
def fence(language):
    """The language's name in a code block."""
    return "ts" if language == "typescript" else language


def run_example(fence, source, folder, node_flags=()):
    path = folder / f"example.{EXTENSIONS.get(fence, fence)}"
    path.write_text(source)
    if fence == "python":
        return run(sys.executable, path, cwd=ROOT)
    if fence == "ts":
        run(folder / "node_modules/.bin/esbuild", path, f"--outfile={path}.mjs")
        return run("node", *node_flags, f"{path}.mjs", cwd=ROOT)
    if fence != "cpp":
        return run(ROOT / "tests/clients/drivers" / fence / "run-example", path, cwd=ROOT)
    includes = ["-I", ROOT / "clients/cpp/include", "-isystem", BUILD / "proto"]
    libraries = run("pkgconf", "--libs", "grpc++", "protobuf", "absl_statusor").split()
    flags = ["-std=c++20", "-Wall", "-Werror", *includes, "-o", folder / "example"]
    run("g++", *flags, path, BUILD / "lib/libphysd_client.a", *libraries)
    return run(folder / "example", cwd=ROOT)


def test_falling_box(fence, daemon, node_project):
    lines = examples(PAGES[fence], fence)[0].splitlines()
    assert len(lines) <= (20 if fence in ("go", "csharp") else 15)
    assert max(map(len, lines)) <= 120
    check_falling_box(run_example(fence, falling_box(fence, daemon.address), node_project))


@pytest.mark.parametrize("language", ["typescript"])
def test_falling_box_over_grpc_web(fence, daemon, node_project):
    source = falling_box(fence, daemon.url)
    check_falling_box(run_example(fence, source, node_project, ["--conditions=browser"]))


def test_other_examples(fence, node_project):
    """Each prints what its `prints:` comments say, and one of them is a match."""
    printed = []
    for source in [*examples(PAGES[fence], fence)[1:], *blocks("game-servers.md", fence)]:
        with Daemon() as daemon:
            output = run_example(fence, aimed_at(source, daemon.address), node_project)
        assert output.splitlines() == re.findall(r"prints: (.*)", source)
        printed += output.splitlines()
    assert "the car drove off" in printed
