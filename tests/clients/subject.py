"""A client under test, and the daemon's own account to compare it with."""

import json
import os
import select
import subprocess
import time

import grpc
from google.protobuf.json_format import ParseDict
from physd import v1
from physd.v1.world_service_pb2_grpc import WorldServiceStub

ANSWER_SECONDS = 60


class CallError(Exception):
    """Its text starts with the name of the status."""

    def __init__(self, failure):
        status = next(code for code in grpc.StatusCode if code.value[0] == failure["code"])
        super().__init__(f"{status.name}: {failure['message']}")
        self.reason = failure.get("reason") or ""
        self.field = failure.get("field") or ""
        self.metadata = failure.get("metadata") or {}


class Watcher:
    """Takes a mirror's frames. Its other methods are the actions of drivers/README.md."""

    def __init__(self):
        self.touching = set()
        self.last = None

    def __getattr__(self, action):
        return lambda **fields: self.ask(action, fields)

    def catch_up(self, server, world):
        """Returns the frames up to the daemon's latest."""
        status = server.GetWorld(name=world).world
        return self.until(lambda f: f.epoch == status.epoch and f.sequence >= status.sequence)

    def until(self, condition):
        """Returns the frames up to one that meets it, or none if the last one taken did."""
        frames = []
        while self.last is None or not condition(self.last):
            frames.append(self.take(self.next()))
        return frames

    def until_tick(self, tick):
        return self.until(lambda frame: frame.tick >= tick)

    def take(self, fields):
        """Checks of every frame that no pair starts twice, or ends without having started."""
        assert fields is not None, "the frames have ended"
        self.last = ParseDict(fields, v1.Frame())
        for event in self.last.events:
            if event.HasField("collision_started"):
                assert pair(event.collision_started) not in self.touching
                self.touching.add(pair(event.collision_started))
            elif event.HasField("collision_ended"):
                self.touching.remove(pair(event.collision_ended))
        return self.last

    def body_ids(self):
        return sorted(int(body["id"]) for body in self.state()["bodies"])


class Subscription(Watcher):
    def __init__(self, subject, number):
        super().__init__()
        self.subject = subject
        self.id = int(number)

    def ask(self, action, fields):
        return self.subject.ask(action, {"subscription": self.id, **fields})


class Subject(Watcher):
    """A driver's process. As a watcher, it is the mirror that has no session."""

    def __init__(self, command, variables=None, stderr=None):
        super().__init__()
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=os.environ | (variables or {}),
        )

    def ask(self, action, fields):
        self.process.stdin.write(json.dumps([action, fields]).encode() + b"\n")
        self.process.stdin.flush()
        assert select.select([self.process.stdout], [], [], ANSWER_SECONDS)[0], f"{action} hangs"
        line = self.process.stdout.readline()
        assert line, f"the driver ended during {action}"
        answer = json.loads(line)
        if "code" in answer:
            raise CallError(answer)
        return answer["result"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def watch(self, world, **options):
        self.touching = set()
        return self.take(self.ask("watch", {"worlds": [world], **options}))

    def subscribe(self, world, **options):
        """Its first frame is taken, as `last`."""
        subscription = Subscription(self, self.ask("subscribe", {"worlds": [world], **options}))
        subscription.take(subscription.next())
        return subscription

    def take_over(self, cursor, touching):
        """Likewise. `touching` has the pairs that had started when the cursor was saved."""
        subscription = Subscription(self, self.ask("take_over", {"cursor": cursor}))
        subscription.touching = set(touching)
        subscription.take(subscription.next())
        return subscription

    def send(self, *inputs, **options):
        return self.ask("send", {"inputs": inputs, **options})

    def wait(self, ticket, kind=None):
        result = self.ask("wait", {"ticket": ticket})
        return result if kind is None else ParseDict(result, kind())

    def do(self, *inputs):
        """Sends them, and waits until all have succeeded."""
        return [self.wait(ticket) for ticket in self.send(*inputs)]


class Server:
    """The generated stub with nothing on top."""

    def __init__(self, address):
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self.stub = WorldServiceStub(grpc.insecure_channel(address, options))

    def __getattr__(self, method):
        request = getattr(v1, f"{method}Request")
        call = getattr(self.stub, method)
        return lambda **fields: call(ParseDict(fields, request()), timeout=ANSWER_SECONDS)

    def bodies(self, world):
        bodies, token = [], ""
        while True:
            page = self.ListBodies(world=world, page_token=token)
            bodies += page.bodies
            if not (token := page.next_page_token):
                return bodies

    def status(self, world):
        return self.GetWorld(name=world).world

    def names(self, world):
        """Of its bodies. Ids that the daemon assigns rise, so they are in the order of adding."""
        return [body.name for body in self.bodies(world)]


def pair(touch):
    return touch.body_a, touch.body_b


def wait_until(condition):
    deadline = time.monotonic() + ANSWER_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.005)
