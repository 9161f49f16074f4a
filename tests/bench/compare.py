"""Times physd and any peers in turns, and prints each one's fastest run as a table."""

import argparse
import json
import math
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import chart
from scenes import SCENES

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"
THREADS = (1, 2)


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*cells):
    print()
    print_row(*cells)
    print_row("---", *["--:"] * (len(cells) - 1))


def run_once(command, path, work, threads):
    """Returns the milliseconds of a step, and what is wrong with the outcome."""
    every = work.untimed_ticks or work.ticks
    flags = [f"--ticks={work.ticks}", f"--every={every}", f"--threads={threads}", "--json"]
    lines = subprocess.check_output([*command, path, *flags]).splitlines()
    first, last = json.loads(lines[0]), json.loads(lines[-1])
    seconds = last["step_seconds"] - (first["step_seconds"] if work.untimed_ticks else 0)
    return 1000 * seconds / (work.ticks - work.untimed_ticks), work.faults(last)


def race(engines, path, work, runs):
    """Returns the least times by thread count and engine, and the faults by engine."""
    times = {threads: dict.fromkeys(engines, math.inf) for threads in THREADS}
    faults = {}
    for threads in THREADS * runs:
        for name, command in engines.items():
            time, found = run_once(command, path, work, threads)
            times[threads][name] = min(times[threads][name], time)
            if found:
                faults[name] = found
    return times, faults


def speed_up(times):
    return min(time for name, time in times.items() if name != "physd") / times["physd"]


def cells_of(times):
    cells = [f"{time:.3g}" for time in times.values()]
    return [*cells, f"**{speed_up(times):.2f}**"] if len(times) > 1 else cells


def print_summary(results):
    print()
    for threads in THREADS:
        ratios = [speed_up(times[threads]) for times in results.values()]
        mean = statistics.geometric_mean(ratios)
        print(f"Speed-up on {threads}: geometric mean {mean:.2f}, worst {min(ratios):.2f}")


def named_command(text):
    name, _, command = text.partition("=")
    if not command:
        raise argparse.ArgumentTypeError("a peer is NAME=COMMAND")
    return name, shlex.split(command)


def add_peer_arguments(parser, peer_help, option, option_help):
    """Adds the peers, an option that names the peers of other work, and the number of runs."""
    peer = {"type": named_command, "metavar": "NAME=COMMAND"}
    parser.add_argument("peers", nargs="*", help=peer_help, **peer)
    parser.add_argument(option, action="append", default=[], help=option_help, **peer)
    parser.add_argument("--runs", type=int, default=3, help="default: 3")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_arguments(
        parser, "works like `physd simulate`", "--planar", "a peer for the planar scenes"
    )
    parser.add_argument("--scene", choices=SCENES, action="append", help="default: all")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw 3D scenes, as SVG")
    return parser.parse_args()


def compare(scenes, peers, runs):
    """Prints one table. Returns the times by scene, and the faults by scene and engine."""
    engines = {"physd": [PROGRAMS / "physd", "simulate"], **dict(peers)}
    columns = [*engines, "speed-up"] if peers else list(engines)
    headings = [f"{column}, {threads}" for threads in THREADS for column in columns]
    print_heading("Scene", *headings)
    results, faults = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for scene in scenes:
            work, path = SCENES[scene](), Path(folder, "scene.json")
            work.save(path)
            times, faults[scene] = race(engines, path, work, runs)
            print_row(scene, *cells_of(times[1]), *cells_of(times[2]))
            results[scene] = times
    if peers:
        print_summary(results)
    return results, faults


def main():
    arguments = parse_arguments()
    scenes = arguments.scene or list(SCENES)
    planar = [scene for scene in scenes if scene.startswith("planar_")]
    solid = [scene for scene in scenes if scene not in planar]
    faults = {}
    if solid:
        results, faults = compare(solid, arguments.peers, arguments.runs)
        if arguments.chart:
            rows = {scene: times[1] for scene, times in results.items()}
            arguments.chart.write_text(chart.draw(rows))
    if planar:
        faults |= compare(planar, arguments.planar, arguments.runs)[1]
    for scene, by_engine in faults.items():
        for engine, found in by_engine.items():
            print(f"{engine} fails the check of {scene}: {'; '.join(found)}")
    return any("physd" in by_engine for by_engine in faults.values())


if __name__ == "__main__":
    sys.exit(main())
