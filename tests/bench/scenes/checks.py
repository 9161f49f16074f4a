"""What must hold after a run, so that speed cannot be bought with quality.

A check takes the Outcome, and returns what is wrong or None.
"""

import math
import statistics

from .parts import point_on


def position(body):
    return [body.get("position", {}).get(axis, 0) for axis in "xyz"]


def field(body, name):
    """A report may spell its keys either way, and leave out zeros."""
    first, *rest = name.split("_")
    return body.get(name) or body.get(first + "".join(map(str.title, rest))) or {}


class Outcome:
    """A scene, and the last line that `physd simulate --json` printed for it."""

    def __init__(self, work, report):
        self.joints = work.joints
        # The report leaves out what is static.
        self.last = {int(body["id"]): body for body in work.bodies + report["bodies"]}
        self.dynamic = [
            (body, self.last[body["id"]])
            for body in work.bodies
            if body["type"] == "BODY_TYPE_DYNAMIC"
        ]


def each_body(fault, holds, among=None):
    """`holds` takes a body as it started and as it ended. `among` has the ids to look at."""

    def check(outcome):
        pairs = [pair for pair in outcome.dynamic if among is None or pair[0]["id"] in among]
        count = sum(not holds(*pair) for pair in pairs)
        return f"{count} of {len(pairs)} bodies {fault}" if count else None

    return check


def stay_within(distance, among=None):
    def holds(first, last):
        return math.dist(position(first), position(last)) < distance

    return each_body(f"moved more than {distance} m", holds, among)


def stay_inside(region):
    """`region` takes x, y and z."""
    return each_body("escaped", lambda _, last: region(*position(last)))


def stay_above(clearance, ground=lambda _x, _z: 0):
    def holds(_, last):
        x, y, z = position(last)
        return y > ground(x, z) + clearance

    return each_body("sank into the ground", holds)


def sleep(among):
    return each_body("are awake", lambda _, last: last.get("sleeping"), among)


def travel(distance, among=None):
    """Fails a world that is frozen, or has gone to sleep too soon."""

    def check(outcome):
        median = statistics.median(
            math.dist(position(first), position(last))
            for first, last in outcome.dynamic
            if among is None or first["id"] in among
        )
        return None if median >= distance else f"the median body moved only {median:.3g} m"

    return check


def joints_hold(widest_gap):
    def check(outcome):
        def anchor(joint, side):
            body = outcome.last[joint["body_" + side]]
            return point_on(body, joint["frame_" + side]["position"])

        gap = max(math.dist(anchor(joint, "a"), anchor(joint, "b")) for joint in outcome.joints)
        return None if gap <= widest_gap else f"a joint is open by {gap:.3g} m"

    return check
