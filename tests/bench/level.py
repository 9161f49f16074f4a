"""Times rays, casts, characters and cars in physd and any peers, in turns, and checks them.

Each program is run as `COMMAND FILE WORK`, where WORK is rays, casts, walkers, cars or
cars_on_cylinders. FILE is text:

    mesh V T                     then V vertices and T triangles, of three numbers each: static
    box X Y Z POSE               half extents: a dynamic body that stays where it is
    capsule RADIUS HALF POSE     likewise, along y; a sphere if HALF is 0
    rays FROM TRAVEL             one ray
    casts FROM TRAVEL            one cast of a person: an upright capsule of 0.35 and 0.55
    walkers FROM VELOCITY        a person whose velocity turns about y by 1/120 rad a tick
    cars FROM TO_CENTER          a car that circles to its left at 15 m/s, as level.cc builds and
                                 steers it; its wheels are rays, or cylinders for that WORK

A POSE is a position and a quaternion, w last. The program does ten rounds on one thread: each
is a tenth of the lines, or 30 ticks at 60 Hz. It prints their seconds on one line. Then it prints
a line for each ray or cast, with the distance to the first hit or -1, or where each body ends.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import PROGRAMS, add_peer_arguments, print_heading, print_row, speed_up
from scenes.levels import Meadow, Speedway, Town

# The level, the row's title, and how many of what the title names are in a round.
WORKS = {
    "rays": (Town, "10,000 rays", 1),
    "casts": (Town, "1,000 capsule casts", 1),
    "walkers": (Meadow, "256 characters, one tick", 30),
    "cars": (Speedway, "100 cars on rays, one tick", 30),
    "cars_on_cylinders": (Speedway, "100 cars on cylinders, one tick", 30),
}


def run_once(command, path, work):
    """Returns the milliseconds of the median round, and the results."""
    lines = subprocess.check_output([*command, path, work]).splitlines()
    seconds, *results = ([float(word) for word in line.split()] for line in lines)
    return 1000 * statistics.median(seconds) / WORKS[work][2], results


def race(engines, path, work, runs):
    """Returns the least time and the results, by engine."""
    times, results = dict.fromkeys(engines, math.inf), {}
    for name, command in list(engines.items()) * runs:
        time, results[name] = run_once(command, path, work)
        times[name] = min(times[name], time)
    return times, results


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_peer_arguments(
        parser, "a peer for rays and casts", "--moving", "a peer for characters and cars"
    )
    parser.add_argument("--work", choices=WORKS, action="append", help="default: all")
    parser.add_argument("--physd", default=PROGRAMS / "bench_level", metavar="PROGRAM")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    names = ["physd", *dict(arguments.peers + arguments.moving)]
    print_heading("Milliseconds for", *names, "speed-up")
    levels, faults = {}, []
    with tempfile.TemporaryDirectory() as folder:
        for work in arguments.work or WORKS:
            make, title, _ = WORKS[work]
            path = Path(folder, make.__name__)
            if make not in levels:
                levels[make] = make()
                levels[make].save(path)
            peers = arguments.peers if make is Town else arguments.moving
            engines = {"physd": [arguments.physd], **dict(peers)}
            times, results = race(engines, path, work, arguments.runs)
            cells = [f"{times[name]:.3g}" if name in times else "" for name in names]
            print_row(title, *cells, f"**{speed_up(times):.2f}**" if peers else "")
            for name in engines:
                if wrong := levels[make].count_wrong(work, results[name]):
                    faults.append((name, work, wrong))
    for name, work, wrong in faults:
        print(f"{name} fails the check of {wrong} {work}")
    return any(name == "physd" for name, _, _ in faults)


if __name__ == "__main__":
    sys.exit(main())
