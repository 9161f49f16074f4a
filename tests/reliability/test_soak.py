"""Worlds and clients come and go, and the daemon's memory stays flat. Run on request."""

import contextlib
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemons import eventually
from physd import v1
from random_commands import STAGE, Dice
from test_random_calls import REFUSALS
from web_calls import web_call


def visit(daemon, name, dice):
    """A new connection plays a world briefly, then deletes it or leaves it to its lease."""
    with daemon.connect() as client:
        world = client.create_world(name, STAGE, durable=dice.random() < 0.5, lease_seconds=20)
        mirror = world.mirror(precision=dice.choice([None, {}]))
        unread = client.stub.WatchWorlds(v1.WatchWorldsRequest(worlds=[name, "lasting"]))
        world.save("a")
        for _ in range(10):
            with contextlib.suppress(*REFUSALS):
                world.apply(*dice.commands(), skip_missing=True, request_id=str(dice.random()))
                world.query(dice.query())
            client.world("lasting").apply({"teleport": {"id": 2, "position": dice.place()}})
            mirror.poll()
            time.sleep(0.05)
        world.restore("a")
        assert web_call(daemon, "SnapshotWorld", v1.SnapshotWorldRequest(world=name)).code == 0
        unread.cancel()
        if dice.random() < 0.8:
            world.delete()


def keep_visiting(daemon, seed, end):
    dice, count = Dice(seed), 0
    while time.monotonic() < end:
        visit(daemon, f"w{seed}-{count}", dice)
        count += 1
    return count


def test_soak(start, data, tmp_path, pytestconfig):
    seconds = 60 * pytestconfig.getoption("soak_minutes")
    if not seconds:
        pytest.skip("needs --soak-minutes")
    daemon, end, mebibytes = start(data), time.monotonic() + seconds, []
    daemon.client.create_world("lasting", STAGE, durable=True)
    with ThreadPoolExecutor() as pool:
        visitors = [pool.submit(keep_visiting, daemon, seed, end) for seed in range(4)]
        while time.monotonic() < end:
            time.sleep(1)
            mebibytes.append(daemon.status().resident_bytes / 2**20)
    size = len(mebibytes) // 4
    quarters = [statistics.median(mebibytes[i * size : (i + 1) * size]) for i in range(4)]
    print(f"{sum(visitor.result() for visitor in visitors)} worlds and connections")
    print("median MiB in each quarter:", *(f"{quarter:.1f}" for quarter in quarters))
    print(f"data folder: {(tmp_path / 'data/physd.db').stat().st_size >> 10} KiB")
    assert quarters[3] < 1.05 * quarters[1]
    eventually(lambda: daemon.status().world_count == 1)
    eventually(lambda: daemon.metrics()["physd_streams"] == 0)
    assert len(os.listdir(f"/proc/{daemon.process.pid}/fd")) < 30
