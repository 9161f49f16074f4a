"""Runs the examples of docs/clients.md."""

import re
import sys

import pytest
from manual import aimed_at, check_falling_box, examples
from programs import BUILD, ROOT, run

LANGUAGES = ["cpp", "python", "ts"]


def run_example(language, source, folder, node_flags=()):
    path = folder / f"example.{language}"
    path.write_text(source)
    if language == "python":
        return run(sys.executable, path)
    if language == "ts":
        run(folder / "node_modules/.bin/esbuild", path, f"--outfile={path}.mjs")
        return run("node", *node_flags, f"{path}.mjs")
    includes = ["-I", ROOT / "clients/cpp/include", "-isystem", BUILD / "proto"]
    libraries = run("pkgconf", "--libs", "grpc++", "protobuf", "absl_statusor").split()
    flags = ["-std=c++20", "-Wall", "-Werror", *includes, "-o", folder / "example"]
    run("g++", *flags, path, BUILD / "lib/libphysd_client.a", *libraries)
    return run(folder / "example")


@pytest.mark.parametrize("language", LANGUAGES)
def test_falling_box(language, daemon, node_project):
    source = examples("clients.md", language)[0]
    assert len(source.splitlines()) <= 15
    assert max(map(len, source.splitlines())) <= 120
    check_falling_box(run_example(language, aimed_at(source, daemon.address), node_project))


def test_falling_box_over_grpc_web(daemon, node_project):
    source = aimed_at(examples("clients.md", "ts")[0], daemon.url)
    check_falling_box(run_example("ts", source, node_project, ["--conditions=browser"]))


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_examples(language, daemon, node_project):
    """Each prints what its `prints:` comments say."""
    for source in examples("clients.md", language)[1:]:
        source = source.replace("examples/scenes/", f"{ROOT}/examples/scenes/")
        output = run_example(language, aimed_at(source, daemon.address), node_project)
        assert output.splitlines() == re.findall(r"prints: (.*)", source)
