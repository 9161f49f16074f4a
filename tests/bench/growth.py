"""Prints physd's memory, its cost at ten times the size, its slowest steps, its gain from a
second thread and its AVX2 times.
"""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from compare import PROGRAMS, print_heading, print_row
from scenes import SCENES


class Measured(NamedTuple):
    peak_kibibytes: int
    # Each tick's least.
    milliseconds: list[float]
    # Of the time in steps, the part outside the loops that threads share.
    serial_share: float


def measure(work, runs, setups=("1",)):
    """For each setup, which is bench_steps' last arguments, returns what its runs found."""
    reports = {setup: [] for setup in setups}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.json")
        work.save(path)
        for setup in setups * runs:
            command = [PROGRAMS / "bench_steps", path, str(work.ticks), *setup.split()]
            reports[setup].append(json.loads(subprocess.check_output(command)))
    return [
        Measured(
            max(report["peak_kibibytes"] for report in group),
            [1000 * min(tick) for tick in zip(*(report["step_seconds"] for report in group))],
            statistics.median(report["serial_share"] for report in group),
        )
        for group in reports.values()
    ]


def print_growth():
    print_heading("Scene", "Bodies", "µs a body and step", "Peak KiB a body")
    for name, sizes in (
        ("large_pyramid", [()]),
        ("many_pyramids", [(1,), (10,)]),
        ("terrain", [(1,), (10,)]),
    ):
        for size in sizes:
            work = SCENES[name](*size)
            [(peak, steps, _)] = measure(work, 2)
            count = len(work.bodies) - 1
            time = 1000 * statistics.mean(steps) / count
            print_row(name, f"{count:,}", f"{time:.2f}", f"{peak / count:.2f}")


def print_slowest_steps():
    print_heading("Scene", "From tick", "Median ms", "Slowest ms", "Ratio")
    for name, first_ticks in (("large_pyramid", [2]), ("sleeping_city", [2, 60])):
        [(_, steps, _)] = measure(SCENES[name](), 5)
        for first in first_ticks:
            median, slowest = statistics.median(steps[first - 1 :]), max(steps[first - 1 :])
            print_row(
                name, str(first), f"{median:.3g}", f"{slowest:.3g}", f"{slowest / median:.1f}"
            )


def print_threads():
    print_heading("Scene", "One thread, ms", "Two, ms", "Ratio", "Serial share")
    for name, make in SCENES.items():
        work = make()
        if len(work.bodies) < 1000:
            continue
        alone, shared = measure(work, 3, ("1", "2"))
        one, two = (statistics.mean(of.milliseconds[work.untimed_ticks :]) for of in (alone, shared))
        print_row(name, f"{one:.3g}", f"{two:.3g}", f"{one / two:.2f}", f"{shared.serial_share:.0%}")


def print_narrower_lanes():
    print_heading("Scene", "Widest, ms", "AVX2, ms", "Ratio")
    for name, make in SCENES.items():
        work = make()
        widest, narrow = (
            statistics.mean(steps[work.untimed_ticks :])
            for _, steps, _ in measure(work, 2, ("1", "1 avx2"))
        )
        print_row(name, f"{widest:.3g}", f"{narrow:.3g}", f"{narrow / widest:.2f}")


if __name__ == "__main__":
    print_growth()
    print_slowest_steps()
    print_threads()
    print_narrower_lanes()
