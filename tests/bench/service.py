"""Prints what the daemon costs a game server, as ratios taken in one run."""

import argparse
import contextlib
import json
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

from compare import PROGRAMS, print_heading, print_row
from scenes import SCENES

DAEMON = [PROGRAMS / "physd", "serve", "--listen=127.0.0.1:0"]
# As in service.cc.
FIRST_TICK, TIMED_TICKS = 600, 300


@contextlib.contextmanager
def serving(command):
    """Yields the server's address and process id."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1], str(server.pid)
        finally:
            server.kill()


def measure(command, *arguments):
    with serving(command) if command else contextlib.nullcontext("--") as server:
        return json.loads(
            subprocess.check_output([PROGRAMS / "bench_service", *server, *arguments])
        )


def peer_step(command, room):
    """The seconds of a step of one room alone, over the ticks that the daemon is timed on."""
    flags = [
        f"--ticks={FIRST_TICK + TIMED_TICKS}",
        f"--every={FIRST_TICK}",
        "--threads=1",
        "--json",
    ]
    lines = subprocess.check_output([*shlex.split(command), room, *flags]).splitlines()
    first, last = (json.loads(line)["step_seconds"] for line in lines)
    return (last - first) / TIMED_TICKS


def measure_rooms(room, peers):
    each, one = (measure(DAEMON, "streams", count, room) for count in ("50", "1"))
    bare = measure([PROGRAMS / "bench_bare_streams", f"{each['bytes']:.0f}"], "streams", "50")
    return {
        "each": each["cpu"],
        "one": one["cpu"],
        "bare": bare["cpu"],
        "step": measure(None, "steps", room)["cpu"],
        "peer": min((peer_step(command, room) for command in peers), default=0),
        "share": min(each["share_of_ticks"], one["share_of_ticks"]),
    }


def print_ratio(what, seconds, against, other_seconds):
    times = (f"{1000 * value:.3g}" for value in (seconds, other_seconds))
    print_row(what, next(times), against, next(times), f"**{seconds / other_seconds:.2f}**")


def print_rooms(room, peers, runs):
    rounds = [measure_rooms(room, peers) for _ in range(runs)]
    cpu = {key: statistics.median(figures[key] for figures in rounds) for key in rounds[0]}
    beyond = cpu["each"] - cpu["step"]
    print_ratio("A stream each: CPU beyond the step", beyond, "Bare gRPC streams", cpu["bare"])
    for against, key in (("The bare step", "step"), ("The better peer's step", "peer")):
        if cpu[key]:
            print_ratio("One stream: all CPU", cpu["one"], against, cpu[key])
    return cpu["share"]


def print_calls(pyramid):
    trips = measure(DAEMON, "trips")
    print_ratio("StepWorld of ten balls", trips["step"], "A health check", trips["health"])
    taken = measure([*DAEMON, "--threads=1"], "snapshots", pyramid)
    print_ratio("SaveWorld and RestoreWorld", taken["save"], "One step", taken["step"])
    as_file = f"The same as a file of {taken['bytes'] / 1e6:.1f} MB"
    print_ratio(as_file, taken["file"], "One step", taken["step"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", metavar="COMMAND", help="works like `physd simulate`")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        room, pyramid = (Path(folder, f"{name}.json") for name in ("room", "large_pyramid"))
        for path in (room, pyramid):
            SCENES[path.stem]().save(path)
        print_heading("What", "ms", "Against", "ms", "Ratio")
        share = print_rooms(room, arguments.peers, arguments.runs)
        print_calls(pyramid)
    print(f"\nSubscribers got {100 * share:.1f}% of the ticks.", flush=True)
    with serving(DAEMON) as (address, _):
        subprocess.run([PROGRAMS / "game_server", address, "1200"], check=True)


if __name__ == "__main__":
    main()
