"""Prints how well a daemon keeps time, and what an idle world costs it."""

import argparse
import contextlib
import json
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

from compare import PROGRAMS, print_heading, print_row
from scenes import SCENES

EXAMPLES = Path(__file__).parents[2] / "examples/scenes"
# ForkWorldRequest.paused
PAUSED = bytes([5 << 3, 1])
DAEMON = [PROGRAMS / "physd", "serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--threads=2"]


@contextlib.contextmanager
def serving():
    """Yields the start of a physctl command line, and a connection to the web port."""
    with subprocess.Popen(DAEMON, stdout=subprocess.PIPE, text=True) as daemon:
        address, page = (daemon.stdout.readline().split()[-1] for _ in range(2))

        try:
            yield [PROGRAMS / "physctl", f"--server={address}"], HTTPConnection(page.split("/")[2])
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
    """Gives a pyramid the substeps that make a step take 200 ms. Returns what it does take."""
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
    return seconds


def print_isolation(folder, room, seconds):
    heavy = folder / "heavy.json"
    step = save_heavy_scene(heavy)
    with serving() as (physctl, web):
        for name in "abc":
            output_of(*physctl, "create", name, heavy)
        load = [*physctl, "load", room, "--worlds=10", f"--duration={seconds + 12}s"]
        with subprocess.Popen(load, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            time.sleep(8)
            timely, start = metric(web, 'physd_ticks_total{timing="timely"}'), time.monotonic()
            web.close()
            time.sleep(seconds)
            timely = metric(web, 'physd_ticks_total{timing="timely"}') - timely
            due = 10 * 60 * (time.monotonic() - start)
    print(f"\nBeside three worlds of {1000 * step:.0f} ms a step, ", end="")
    print(f"ten rooms had {100 * timely / due:.1f}% of their ticks on time.")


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
        with serving() as (physctl, web):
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
    parser.add_argument("what", choices=["isolation", "lateness", "memory"])
    parser.add_argument("--seconds", type=int, default=30, help="default: 30")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        room = Path(name, "room.json")
        SCENES["room"]().save(room)
        if arguments.what == "isolation":
            print_isolation(Path(name), room, arguments.seconds)
        elif arguments.what == "lateness":
            print_lateness(arguments.seconds)
        else:
            print_idle_memory([EXAMPLES / "pinball.json", EXAMPLES / "pyramid.json", room])


if __name__ == "__main__":
    main()
