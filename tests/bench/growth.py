"""Prints physd's memory, its cost at ten times the size, its slowest steps, its gain from a
second thread and its AVX2 times.
"""

import json
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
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


class Setup(NamedTuple):
    # bench_steps' last arguments.
    arguments: tuple[str, ...] = ("1",)
    # How many processes run at once. The first is the one that counts.
    copies: int = 1


ONE_THREAD = (Setup(),)


def run_once(path, work, setup):
    command = [PROGRAMS / "bench_steps", path, str(work.ticks), *setup.arguments]
    with ThreadPoolExecutor(setup.copies) as pool:
        first, *_ = pool.map(subprocess.check_output, [command] * setup.copies)
    return json.loads(first)


def measure(work, runs, setups=ONE_THREAD):
    """Runs the setups in turns, and returns what each found."""
    reports = {setup: [] for setup in setups}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.json")
        work.save(path)
        for setup in setups * runs:
            reports[setup].append(run_once(path, work, setup))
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


def print_threads_and_lanes():
    """Two separate worlds show the most that this machine's second core can add."""
    print_heading("Scene", "Two threads", "Two separate worlds", "Serial share", "AVX2 alone")
    setups = (Setup(), Setup(("2",)), Setup(copies=2), Setup(("1", "avx2")))
    for name, make in SCENES.items():
        work = make()
        if len(work.bodies) < 1000 or work.untimed_ticks:
            continue
        results = measure(work, 3, setups)
        one, two, apart, narrow = (statistics.mean(result.milliseconds) for result in results)
        gains = (f"{gain:.2f}" for gain in (one / two, 2 * one / apart))
        print_row(name, *gains, f"{results[1].serial_share:.0%}", f"{one / narrow:.2f}")


if __name__ == "__main__":
    print_growth()
    print_slowest_steps()
    print_threads_and_lanes()
