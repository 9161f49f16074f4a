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

DAEMON = [PROGRAMS / "physd", "serve", "--listen=127.0.0.1:0", "--http=off"]
DAEMON += ["--max-load-percent=1000"]
# As in service.cc.
FIRST_TICK, TURN_TICKS = 600, 15
TIMED_TICKS = 300
# A peer's time varies by a third within seconds, so it too is taken in turns.
TURNS_BETWEEN_PEERS = 2


@contextlib.contextmanager
def serving(command):
    """Yields the server's address and process id."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1], str(server.pid)
        finally:
            server.kill()


@contextlib.contextmanager
def measuring(command, *arguments):
    """Yields a function that takes a turn of bench_service, and returns its figures."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with (
        serving(command) as server,
        subprocess.Popen([PROGRAMS / "bench_service", *server, *arguments], **pipes) as bench,
    ):

        def take_turn():
            bench.stdin.write(b"\n")
            return json.loads(bench.stdout.readline())

        yield take_turn


def measure(command, *arguments):
    with measuring(command, *arguments) as take_turn:
        return take_turn()


def median(turns, key):
    return statistics.median(turn[key] for turn in turns)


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


def print_ratio(what, seconds, against, other_seconds):
    times = (f"{1000 * value:.3g}" for value in (seconds, other_seconds))
    print_row(what, next(times), against, next(times), f"**{seconds / other_seconds:.2f}**")


def print_rooms(room, count, peers, runs):
    each, one, peer_steps = [], [], []
    turns = range(TIMED_TICKS // TURN_TICKS)
    for _ in range(runs):
        with measuring(DAEMON, "rooms", count, "1", room) as rooms:
            for turn in turns:
                one.append(rooms())
                if peers and turn % TURNS_BETWEEN_PEERS == 0:
                    peer_steps.append(min(peer_step(command, room) for command in peers))
        bare_server = [PROGRAMS / "bench_bare_streams", f"{median(one, 'bytes'):.0f}"]
        with (
            measuring(bare_server, "bare", count) as bare,
            measuring(DAEMON, "rooms", count, count, room) as rooms,
        ):
            each += [rooms() | bare() for _ in turns]
    beyond = statistics.median(turn["cpu"] - turn["step"] for turn in each)
    print_ratio(
        "A stream each: CPU beyond the step", beyond, "Bare gRPC streams", median(each, "bare")
    )
    print_ratio("One stream: all CPU", median(one, "cpu"), "The bare step", median(one, "step"))
    if peers:
        peer = statistics.median(peer_steps)
        print_ratio("One stream: all CPU", median(one, "cpu"), "The better peer's step", peer)
    return statistics.mean(turn["share"] for turn in each + one)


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
    parser.add_argument("--rooms", type=int, default=50, help="default: 50")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        room, pyramid = (Path(folder, f"{name}.json") for name in ("room", "large_pyramid"))
        for path in (room, pyramid):
            SCENES[path.stem]().save(path)
        print_heading("What", "ms", "Against", "ms", "Ratio")
        share = print_rooms(room, str(arguments.rooms), arguments.peers, arguments.runs)
        print_calls(pyramid)
    print(f"\nSubscribers got {100 * share:.1f}% of the ticks.", flush=True)
    with serving(DAEMON) as (address, _):
        subprocess.run([PROGRAMS / "game_server", address, "1200"], check=True)


if __name__ == "__main__":
    main()
