"""Prints the CPU time of cart-poles driven from Python: one in each world, and all in one world.

Each way makes one StepWorlds call for a step, with a force for each cart, and gets back the joint
states from which the next forces follow. It needs the Python client on the path.

  separate  A world for each, whose force is a field of an action.
  fields    One world, whose forces are the fields of one apply_forces.
  command   One world, with an apply_forces that is made anew for each step, and has no fields.

The ratio is to the cheaper of the last two.
"""

import argparse
import ctypes
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import physd
from compare import PROGRAMS, print_heading, print_row

# Newtons for each unit of the cart's position and speed, and of the pole's angle and spin.
GAINS = np.array([2.0, 3.5, -40.0, -9.0])
# Where a joint's row has those: the slider's x and its speed, and the hinge's z and its spin.
TRAVEL, SPEED, ANGLE, SPIN = 0, 6, 5, 11
# The carts of one world stand so far apart along z that their bounds never meet.
SPACING = 2


def cart_pole(index):
    """Returns the bodies and joints of one. The cart and its slider have the odd id."""
    cart, pole, z = 2 * index + 1, 2 * index + 2, SPACING * index

    def box(body_id, y, mass, half_extents):
        colliders = [{"shape": {"box": {"half_extents": half_extents}}}]
        return {"id": body_id, "position": (0, y, z), "mass": mass, "colliders": colliders}

    slider = {"id": cart, "body_b": cart, "frame_a": {"position": (0, 0, z)}, "prismatic": {}}
    hinge = {"id": pole, "body_a": cart, "body_b": pole, "frame_b": {"position": (0, -0.5, 0)}}
    bodies = [box(cart, 0, 1, (0.25, 0.1, 0.1)), box(pole, 0.5, 0.1, (0.02, 0.5, 0.02))]
    return bodies, [slider, hinge | {"revolute": {}}]


def scene_of(count):
    parts = [cart_pole(index) for index in range(count)]
    return {
        "settings": {"disable_sleeping": True},
        "bodies": [body for bodies, _ in parts for body in bodies],
        "joints": [joint for _, joints in parts for joint in joints],
    }


def separate(client, count):
    """Like the next two, it returns a function from the carts' forces to the next states."""
    first = client.create_world("separate-0", scene_of(1), paused=True)
    worlds = [first, *(first.fork(f"separate-{i}", paused=True) for i in range(1, count))]
    push = {"command": {"apply_force": {"id": 1}}, "fields": ["apply_force.force.x"]}
    return client.stepper(worlds, actions=[push], joints=[1, 2]).step


def fields(client, count):
    world = client.create_world("fields", scene_of(count), paused=True)
    push = {
        "command": physd.packed.apply_forces(np.arange(count) * 2 + 1, forces=0),
        "fields": [f"apply_forces.forces[{3 * index}]" for index in range(count)],
    }
    return client.stepper([world], actions=[push], joints=range(1, 2 * count + 1)).step


def command(client, count):
    world = client.create_world("command", scene_of(count), paused=True)
    carts, forces = np.arange(count) * 2 + 1, np.zeros((count, 3))

    def step(along_x):
        forces[:, 0] = along_x
        push = physd.v1.Action(command=physd.packed.apply_forces(carts, forces=forces))
        return client.stepper([world], actions=[push], joints=range(1, 2 * count + 1)).step()

    return step


WAYS = {"separate": separate, "fields": fields, "command": command}


class Balancer:
    """Keeps every pole up against random shoves, which are the same for each way."""

    def __init__(self, step, count):
        self.step = step
        self.observed = np.zeros((count, 4))
        self.chance = np.random.default_rng(1)

    def run(self, steps):
        for shoves in self.chance.uniform(-2, 2, (steps, len(self.observed))):
            states = self.step(self.observed @ GAINS + shoves)
            rows = states.joint_states.reshape(-1, 24)
            self.observed = rows[:, [TRAVEL, SPEED, 12 + ANGLE, 12 + SPIN]]


def cpu_clock_of(process):
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0
    return clock.value


def measure(balancer, steps, daemon_clock):
    """Returns the microseconds of CPU in a step: Python's, and the daemon's."""
    before = np.array([time.process_time(), time.clock_gettime(daemon_clock)])
    balancer.run(steps)
    after = np.array([time.process_time(), time.clock_gettime(daemon_clock)])
    return (after - before) * 1e6 / steps


def race(client, daemon_clock, options):
    balancers = {
        name: Balancer(way(client, options.count), options.count)
        for name, way in WAYS.items()
        if options.only in (None, name)
    }
    times = {name: [] for name in balancers}
    for _ in range(options.rounds):
        for name, balancer in balancers.items():
            times[name].append(measure(balancer, options.steps, daemon_clock))
    observed = [balancer.observed for balancer in balancers.values()]
    assert 0 < np.abs(observed[0][:, 2]).max() < 0.2, "the poles must sway and stay up"
    assert np.allclose(observed, observed[0], atol=0.01), "the ways must agree"
    return times


def report(times):
    print_heading("Way", "Python, µs a step", "Daemon", "Both")
    for name, rounds in times.items():
        columns = [*np.transpose(rounds), np.sum(rounds, axis=1)]
        print_row(name, *(f"{statistics.median(column):.0f}" for column in columns))
    if len(times) == len(WAYS):
        both = {name: np.sum(rounds, axis=1) for name, rounds in times.items()}
        best = min("fields", "command", key=lambda name: statistics.median(both[name]))
        ratios = both["separate"] / both[best]
        spread = f"{ratios.min():.2f} to {ratios.max():.2f}"
        print(f"\nseparate over {best}: {statistics.median(ratios):.2f} ({spread})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="cart-poles")
    parser.add_argument("--steps", type=int, default=300, help="in a round")
    parser.add_argument("--rounds", type=int, default=9, help="that each way has, in turns")
    parser.add_argument("--threads", type=int, default=1, help="of the daemon")
    parser.add_argument("--only", choices=WAYS, help="one way, for profiling")
    parser.add_argument("--physd", type=Path, default=PROGRAMS / "physd")
    options = parser.parse_args()
    flags = ["--listen=127.0.0.1:0", "--http=off", f"--threads={options.threads}"]
    with subprocess.Popen([options.physd, "serve", *flags], stdout=subprocess.PIPE) as daemon:
        try:
            with physd.Client(daemon.stdout.readline().split()[-1].decode()) as client:
                report(race(client, cpu_clock_of(daemon), options))
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
