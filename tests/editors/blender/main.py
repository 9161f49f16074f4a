"""Runs the tests inside Blender. The arguments after `--` are patterns for their names."""

import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
loader = unittest.TestLoader()
loader.testNamePatterns = [f"*{word}*" for word in sys.argv[sys.argv.index("--") + 1 :]] or None
result = unittest.TextTestRunner(verbosity=2).run(loader.discover(str(Path(__file__).parent)))
if not result.wasSuccessful() or not result.testsRun:
    raise RuntimeError("The tests failed")
