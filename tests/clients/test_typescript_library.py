"""Runs the tests in typescript/, of what the drivers' protocol cannot reach."""

import os
import shutil

import pytest
from programs import ROOT, run

FILES = sorted((ROOT / "tests/clients/typescript").glob("*.mjs"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_library(path, daemon, node_project):
    script = shutil.copy(path, node_project)
    run("node", script, env=os.environ | {"SERVER": daemon.address})
