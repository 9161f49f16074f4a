"""Writes one scene to a file: `python3 -m scenes NAME FILE`, with tests/bench in PYTHONPATH."""

import sys
from pathlib import Path

from . import SCENES

SCENES[sys.argv[1]]().save(Path(sys.argv[2]))
