"""Three daemons behind the proxy, under load: one restarts, one joins, one drains."""

import itertools
import json
import signal
import threading

import grpc
from harness import SCENES, FleetTest, eventually

SCENE = SCENES / "wrecking_ball.json"
# Never sleeps, and has no collider to touch anything with.
SPINNER = {"bodies": [{"id": 1, "type": "BODY_TYPE_KINEMATIC", "angular_velocity": {"y": 1}}]}


class Player:
    """Watches a world on one stream that it never reopens, and keeps adding bodies."""

    def __init__(self, client, name):
        self.client, self.name, self.shard = client, name, int(name.split("/")[0])
        self.frames, self.acknowledged, self.failures = [], [], []
        self.stream = client.call("WatchWorlds", self.shard, worlds=[name])
        self.stopped = threading.Event()
        self.threads = [threading.Thread(target=job) for job in (self.watch, self.write)]
        for thread in self.threads:
            thread.start()

    def watch(self):
        try:
            for message in self.stream:
                self.frames += message.frames
        except grpc.RpcError as error:
            self.failures.append(error.code().name)

    def write(self):
        for body in itertools.count(2):
            if self.stopped.wait(0.05):
                return
            commands = [{"add_body": {"id": body, "type": "BODY_TYPE_STATIC"}}]
            code = self.client.code("ApplyCommands", self.shard, world=self.name, commands=commands)
            if code == "OK":
                self.acknowledged.append(body)
            else:
                self.failures.append(code)

    def await_progress(self):
        frames, writes = len(self.frames), len(self.acknowledged)
        eventually(lambda: len(self.frames) > frames + 10 and len(self.acknowledged) > writes + 3)

    def stop(self):
        self.stopped.set()
        self.threads[1].join()
        self.stream.cancel()
        self.threads[0].join()


class UnderLoadTest(FleetTest):
    def setUp(self):
        super().setUp()
        for shard in range(3):
            self.start_daemon(shard)
        self.start_proxy()
        self.fleet = self.connect()
        self.players = []
        for shard, room in itertools.product(range(3), "ab"):
            name = f"{shard}/{room}{shard}"
            self.fleet.call("CreateWorld", shard, name=name, scene=SPINNER, durable=True)
            self.players.append(Player(self.fleet, name))
            self.addCleanup(self.players[-1].stop)
        self.names = [player.name for player in self.players]
        self.assert_undisturbed(self.players)

    def assert_undisturbed(self, players):
        for player in players:
            player.await_progress()
            self.assertEqual(player.failures, [], player.name)
            self.assertEqual(sum(frame.whole for frame in player.frames), 1, player.name)

    def listed(self):
        return [world["name"] for world in self.physctl("list")["worlds"]]

    def create(self, name):
        return self.physctl("create", name, SCENE, "--durable")["world"]["name"]

    def start_load(self):
        """Returns once every world of the load test exists, so that placement is over."""
        flags = ["--worlds=6", "--duration=4s", "--min-on-time=0"]
        load = self.start_physctl("load", SCENE, *flags)
        eventually(lambda: len(self.listed()) == len(self.names) + 6)
        return load

    def assert_nothing_lost(self, load):
        output, errors = load.communicate()
        self.assertEqual(load.returncode, 0, output + errors)
        self.assertEqual(json.loads(output)["missing_events"], 0)

    def restart_with(self, stop_signal):
        self.daemons[1].send_signal(stop_signal)
        self.daemons[1].wait()
        others = [player for player in self.players if player.shard != 1]
        self.assert_undisturbed(others)
        self.assertEqual(self.listed(), [player.name for player in others])
        self.assertIn("cannot reach", self.physctl("create", "1/a1", status=1))
        meanwhile = self.create("meanwhile")

        self.start_daemon(1)
        self.assertEqual(self.listed(), sorted([*self.names, meanwhile]))
        self.assertIn("already", self.physctl("create", "a1", status=1))
        for player in self.players[2:4]:
            writes = len(player.acknowledged)
            eventually(lambda p=player, n=writes: len(p.acknowledged) > n)
            player.stop()
            bodies = self.fleet.call("ListBodies", 1, world=player.name).bodies
            self.assertLessEqual(set(player.acknowledged), {body.id for body in bodies})
            world = self.fleet.call("GetWorld", 1, name=player.name).world
            self.assertNotEqual(world.epoch, player.frames[0].epoch)
            self.assertFalse(world.paused)
        self.assert_undisturbed(others)

    def test_restart(self):
        self.restart_with(signal.SIGTERM)

    def test_crash(self):
        self.restart_with(signal.SIGKILL)

    def test_a_fourth_shard_joins(self):
        load = self.start_load()
        self.assertEqual(self.fleet.code("GetDaemon", 3), "NOT_FOUND")
        self.start_daemon(3)
        self.write_shards()
        # This connection is older than the reload, and has streams open.
        eventually(lambda: self.fleet.code("GetDaemon", 3) == "OK")
        self.assertEqual(self.fleet.code("GetDaemon", 4), "NOT_FOUND")
        self.assertEqual(self.create("new"), "3/new")
        self.assert_nothing_lost(load)
        self.assert_undisturbed(self.players)
        self.assertEqual(self.listed(), [*self.names, "3/new"])

    def test_a_shard_drains_and_leaves(self):
        load = self.start_load()
        drain = self.start_physctl("drain", "2")
        eventually(lambda: self.fleet.call("GetDaemon", 2).daemon.draining)
        placed = [self.create(f"new{i}") for i in range(4)]
        self.assertLessEqual({name[0] for name in placed}, {"0", "1"})
        self.assertIn("drain", self.physctl("create", "2/new", status=1))
        self.assert_nothing_lost(load)
        self.assert_undisturbed(self.players)
        self.assertIsNone(drain.poll())

        for player in self.players[4:]:
            player.stop()
            self.physctl("delete", player.name)
        self.assertEqual(drain.wait(), 0)
        self.ports.pop()
        self.write_shards()
        eventually(lambda: self.fleet.code("GetDaemon", 2) == "NOT_FOUND")
        self.daemons[2].terminate()
        self.assert_undisturbed(self.players[:4])
        self.assertEqual(self.listed(), sorted([*self.names[:4], *placed]))
