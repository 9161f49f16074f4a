"""Runs the tests in typescript/, of what the drivers' protocol cannot reach."""

import os
import shutil

import pytest
from programs import ROOT, Daemon, run

FILES = sorted((ROOT / "tests/clients/typescript").glob("*.mjs"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_library(path, node_project):
    script = shutil.copy(path, node_project)
    with Daemon() as daemon:
        run("node", script, env=os.environ | {"SERVER": daemon.address})
