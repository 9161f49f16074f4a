"""Prints how well a daemon keeps time, how full it can be, and what an idle world costs it."""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
from http.client import HTTPConnection
from pathlib import Path

from compare import PROGRAMS, print_heading, print_row
from scenes import SCENES

EXAMPLES = Path(__file__).parents[2] / "examples/scenes"
# ForkWorldRequest.paused
PAUSED = bytes([5 << 3, 1])
DAEMON = [PROGRAMS / "physd", "serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0"]


@contextlib.contextmanager
def serving(*flags):
    """Yields its address, and a connection to the web port."""
    with subprocess.Popen([*DAEMON, *flags], stdout=subprocess.PIPE, text=True) as daemon:
        address, page = (daemon.stdout.readline().split()[-1] for _ in range(2))

        try:
            yield address, HTTPConnection(page.split("/")[2])
        finally:
            daemon.kill()


def metric(web, name):
    web.request("GET", "/metrics")
    lines = web.getresponse().read().decode().splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(name))


def call(web, method, message):
    """Thousands of runs of physctl would take minutes."""
    body = len(message).to_bytes(5) + message
    web.request(
        "POST", f"/physd.v1.WorldService/{method}", body, {"Content-Type": "application/grpc-web"}
    )
    assert b"grpc-status:0" in web.getresponse().read()


def field(number, text):
    return bytes([number << 3 | 2, len(text)]) + text.encode()


def output_of(*command):
    return subprocess.check_output(command, text=True)


def save_heavy_scene(path):
    """Gives a pyramid the substeps that make a step take about 200 ms."""
    SCENES["large_pyramid"]().save(path)
    scene, seconds = json.loads(path.read_text()), 0.2
    for substeps in (100, None):
        settings = scene["settings"]
        settings["substeps"] = substeps or min(256, round(settings["substeps"] * 0.2 / seconds))
        path.write_text(json.dumps(scene))
        flags = ["--ticks=5", "--threads=1", "--json"]
        seconds = (
            json.loads(output_of(PROGRAMS / "physd", "simulate", path, *flags))["step_seconds"] / 5
        )


def save_drifting_scene(path, count):
    """Balls that drift over a large height field, cheap to step but never asleep."""
    side = 513
    field = {"columns": side, "rows": side, "heights": [0] * side**2}
    collider = {"id": 1, "shape": {"height_field": field}}
    ground = {"id": 1, "type": "BODY_TYPE_STATIC", "colliders": [collider]}
    balls = [
        {
            "id": 2 + i,
            "position": {"x": 3 * (i % 100), "y": 50, "z": 3 * (i // 100)},
            "linear_velocity": {"x": 0.1},
            "colliders": [{"shape": {"sphere": {"radius": 0.5}}}],
        }
        for i in range(count)
    ]
    settings = {"disable_sleeping": True, "gravity": {}}
    path.write_text(json.dumps({"settings": settings, "bodies": [ground, *balls]}))


def play_beside(room, kind, neighbour, seconds):
    """A real neighbour's clients are on other machines, so these get only idle time."""
    with serving("--threads=2", "--max-load-percent=1000") as (address, _):
        bench = [PROGRAMS / "bench_isolation", address]
        idle = ["chrt", "--idle", "0", *bench, neighbour, kind]
        with subprocess.Popen(idle, stdout=subprocess.PIPE) as neighbours:
            try:
                neighbours.stdout.readline()
                return json.loads(output_of(*bench, room, "rooms", str(seconds)))
            finally:
                neighbours.kill()


def print_isolation(folder, room, seconds):
    heavy, drifting = folder / "heavy.json", folder / "drifting.json"
    save_heavy_scene(heavy)
    save_drifting_scene(drifting, 3000)
    print_heading("Overrunning by", "Their ticks dropped", "Ticks on time", "Commands on time")
    for kind in ("steps", "queries", "edits", "subscribers"):
        shares = play_beside(room, kind, heavy if kind == "steps" else drifting, seconds)
        timely = (f"{min(shares[key], 1):.2%}" for key in ("ticks", "commands"))
        print_row(kind, f"{shares['dropped']:.0%}", *timely)


def load_one_core(room, count, seconds, *flags):
    """The daemon has one core and the generator another. Returns nothing if it is refused."""
    daemon_core, generator_core = sorted(os.sched_getaffinity(0))[:2]
    with contextlib.ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, {daemon_core})
        address, _ = stack.enter_context(serving("--threads=1", *flags))
        os.sched_setaffinity(0, {generator_core})
        load = [PROGRAMS / "physctl", "load", room, f"--server={address}", "--json"]
        load += [f"--worlds={count}", f"--duration={seconds}s"]
        output = subprocess.run(load, capture_output=True, text=True).stdout
    return json.loads(output) if output else None


def print_capacity(room, seconds):
    """Adds rooms until under 99% of ticks are on time."""
    print_heading("Rooms", "Share of the core", "Ticks on time", "Lateness at the client, p99 ms")
    count = 24
    while True:
        report = load_one_core(room, count, seconds, "--max-load-percent=1000")
        share, timely = report["daemon_cores"], report["on_time_percent"]
        lateness = report["tick_lateness_ms"]["p99"]
        print_row(str(count), f"{share:.0%}", f"{timely:.2f}%", f"{lateness:.1f}")
        if timely < 99:
            return
        count = max(count + 2, round(count * 0.7 / share))


def print_lateness(seconds):
    lines = output_of(PROGRAMS / "bench_lateness", EXAMPLES / "pinball.json", str(seconds))
    table, bare = (line.split() for line in lines.splitlines())
    print_heading("Lateness at 1 kHz, µs", "Median", "p99")
    print_row("The pinball table, until its frame is sent", *table)
    print_row("A bare timer loop, until it wakes", *bare)
    print_row("Ratio", *(f"{int(ours) / int(its):.2f}" for ours, its in zip(table, bare)))


def print_idle_memory(scenes):
    print_heading("An idle world of", "Bodies", "KiB")
    for scene in scenes:
        with serving("--threads=2") as (address, web):
            physctl = [PROGRAMS / "physctl", f"--server={address}"]
            created = output_of(*physctl, "create", "first", scene, "--paused", "--json")
            output_of(*physctl, "step", "first", "--ticks=120")
            before = metric(web, "process_resident_memory_bytes")
            for i in range(1000):
                call(web, "ForkWorld", field(1, "first") + field(4, f"w{i}") + PAUSED)
                call(web, "StepWorld", field(1, f"w{i}"))
            size = (metric(web, "process_resident_memory_bytes") - before) / 1000 / 1024
        print_row(scene.stem, str(json.loads(created)["world"]["body_count"]), f"{size:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["capacity", "isolation", "lateness", "memory"])
    parser.add_argument("--seconds", type=int, default=30, help="default: 30")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        room = Path(name, "room.json")
        SCENES["room"]().save(room)
        if arguments.what == "capacity":
            print_capacity(room, arguments.seconds)
        elif arguments.what == "isolation":
            print_isolation(Path(name), room, arguments.seconds)
        elif arguments.what == "lateness":
            print_lateness(arguments.seconds)
        else:
            print_idle_memory([EXAMPLES / "pinball.json", EXAMPLES / "pyramid.json", room])


if __name__ == "__main__":
    main()
