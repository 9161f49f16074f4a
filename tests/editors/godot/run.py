"""Installs the add-on in a copy of the demo project, and runs suites of tests in Godot.

An argument is a suite, or SUITE:WORD for its tests whose names hold that word. If PICTURE names a
file, the suite `screen` saves a picture of the editor there.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[2]
PROJECT = REPOSITORY / "editors/godot"
TIMEOUT_SECONDS = 900
GAME = ["--headless", "--script", "res://tests/game.gd"]
SUITES = {
    "api": GAME,
    "runtime": GAME,
    "games": GAME,
    "godot_physics": [*GAME, "--fixed-fps", "60"],
    "jolt": [*GAME, "--fixed-fps", "60"],
    "maps": [*GAME, "--fixed-fps", "60"],
    "dock": ["--headless", "--editor"],
    "screen": ["--editor", "--audio-driver", "Dummy", "--max-fps", "10", "--maximized"],
}
# Godot goes on after these, so they are looked for in what it prints.
ERROR = re.compile(r"^(FAIL|SCRIPT ERROR|ERROR|WARNING: ObjectDB)")
NEW_TOPIC = re.compile(r"^(FAIL|SCRIPT ERROR|ERROR|  test_|finished)")


def install(project: Path) -> None:
    shutil.copytree(PROJECT, project, ignore=shutil.ignore_patterns(".godot"))
    shutil.copytree(HERE / "suites", project / "tests")
    shutil.copytree(HERE / "plugin", project / "addons/tests")
    settings = project / "project.godot"
    plugin = '"res://addons/physd/plugin.cfg"'
    both = f'{plugin}, "res://addons/tests/plugin.cfg"'
    settings.write_text(settings.read_text().replace(plugin, both))


def run_godot(project: Path, flags: list[str], variables: dict[str, str]) -> list[str]:
    """Returns the lines that Godot printed."""
    homes = {f"XDG_{kind}_HOME": f"{project.parent}/{kind}" for kind in ("CONFIG", "DATA", "CACHE")}
    environment = {key: value for key, value in os.environ.items() if key != "PHYSD_TOKEN"}
    environment |= homes | variables | {"REPOSITORY": str(REPOSITORY)}
    command = [os.environ["GODOT"], "--path", str(project), *flags]
    if "--headless" not in flags:
        screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1440x810x24"]
        command = [*screen, "setpriv", "--pdeathsig", "KILL", *command]
    lines = []
    is_warning = False
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as godot:
        timer = threading.Timer(TIMEOUT_SECONDS, godot.terminate)
        timer.start()
        for line in godot.stdout or []:
            lines.append(line)
            # Many tests cause warnings, each of many lines.
            is_warning = line.startswith("WARNING") or (is_warning and not NEW_TOPIC.match(line))
            if line.strip() and "\x1b" not in line and (ERROR.match(line) or not is_warning):
                print(line, end="", flush=True)
            if "Failed to load script" in line:
                godot.terminate()
        timer.cancel()
    return lines if godot.returncode == 0 else [*lines, "FAIL"]


def run_suite(project: Path, argument: str) -> bool:
    suite, _, word = argument.partition(":")
    engine = "Jolt Physics" if suite == "jolt" else "GodotPhysics3D"
    (project / "override.cfg").write_text(f'[physics]\n3d/physics_engine="{engine}"\n')
    script = "physics" if suite in ("jolt", "godot_physics") else suite
    print(f"== {argument}", flush=True)
    lines = run_godot(project, SUITES[suite], {"SUITE": script, "ONLY": word})
    return "finished\n" in lines and not any(ERROR.match(line) for line in lines)


def main() -> None:
    subprocess.run([PROJECT / "generate_schema.py", "--check"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder) / "project"
        install(project)
        if any(ERROR.match(line) for line in run_godot(project, ["--headless", "--import"], {})):
            sys.exit("The project does not import.")
        failed = [name for name in sys.argv[1:] or SUITES if not run_suite(project, name)]
    if failed:
        sys.exit("Failed: " + ", ".join(failed))


if __name__ == "__main__":
    main()
