"""Runs the examples of the C# manual that need the embedded engine."""

import re

import pytest
from manual import DEFAULT_SERVER, PAGES, examples
from programs import ROOT, run


@pytest.mark.parametrize(
    "source", examples(PAGES["csharp"], "csharp embedded"), ids=["client", "predictor"]
)
def test_example(source, daemon, tmp_path):
    path = tmp_path / "example.cs"
    path.write_text(source.replace(DEFAULT_SERVER, daemon.address))
    output = run(ROOT / "tests/clients/drivers/csharp/run-example", path, cwd=ROOT)
    assert output.splitlines() == re.findall(r"prints: (.*)", source)
