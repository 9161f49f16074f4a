"""Prints physd's memory, its cost at ten times the size, its slowest steps and its AVX2 times."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from compare import PROGRAMS, print_heading, print_row
from scenes import SCENES


def measure(work, runs, targets=("",)):
    """For each target, returns the peak KiB and each tick's least milliseconds."""
    reports = {target: [] for target in targets}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.json")
        work.save(path)
        for target in targets * runs:
            command = [PROGRAMS / "bench_steps", path, str(work.ticks), *target.split()]
            reports[target].append(json.loads(subprocess.check_output(command)))
    return [
        (
            max(report["peak_kibibytes"] for report in group),
            [1000 * min(tick) for tick in zip(*(report["step_seconds"] for report in group))],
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
            [(peak, steps)] = measure(work, 2)
            count = len(work.bodies) - 1
            time = 1000 * statistics.mean(steps) / count
            print_row(name, f"{count:,}", f"{time:.2f}", f"{peak / count:.2f}")


def print_slowest_steps():
    print_heading("Scene", "From tick", "Median ms", "Slowest ms", "Ratio")
    for name, first_ticks in (("large_pyramid", [2]), ("sleeping_city", [2, 60])):
        [(_, steps)] = measure(SCENES[name](), 5)
        for first in first_ticks:
            median, slowest = statistics.median(steps[first - 1 :]), max(steps[first - 1 :])
            print_row(
                name, str(first), f"{median:.3g}", f"{slowest:.3g}", f"{slowest / median:.1f}"
            )


def print_narrower_lanes():
    print_heading("Scene", "Widest, ms", "AVX2, ms", "Ratio")
    for name, make in SCENES.items():
        work = make()
        widest, narrow = (
            statistics.mean(steps[work.untimed_ticks :])
            for _, steps in measure(work, 2, ("", "avx2"))
        )
        print_row(name, f"{widest:.3g}", f"{narrow:.3g}", f"{narrow / widest:.2f}")


if __name__ == "__main__":
    print_growth()
    print_slowest_steps()
    print_narrower_lanes()
