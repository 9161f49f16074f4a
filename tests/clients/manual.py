"""The examples of the manual."""

import math
import re

import pytest
from programs import ROOT

DEFAULT_SERVER = "127.0.0.1:50051"
# Each client's page, by the name of its language in a code block.
PAGES = {
    "cpp": "clients/cpp.md",
    "python": "clients/python.md",
    "ts": "clients/typescript.md",
    "csharp": "clients/csharp.md",
    "go": "clients/go.md",
}


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def examples(page, language):
    found = blocks(page, language)
    assert found, f"{page} has no {language}"
    return found


def aimed_at(example, server):
    assert DEFAULT_SERVER in example
    return example.replace(DEFAULT_SERVER, server)


def falling_box(language, server):
    return aimed_at(examples(PAGES[language], language)[0], server)


def check_falling_box(output):
    """It falls 1.5 m, at 60 ticks a second."""
    printed = re.fullmatch(r"tick (\d+): hit at (\S+) m/s\n", output)
    assert printed, output
    landing = 60 * math.sqrt(2 * 1.5 / 9.81)
    assert int(printed[1]) >= landing - 1
    # A program that begins to watch after the landing is told of a touch that has gone on.
    if int(printed[1]) <= landing + 1:
        assert float(printed[2]) == pytest.approx(math.sqrt(2 * 9.81 * 1.5), abs=0.3)
