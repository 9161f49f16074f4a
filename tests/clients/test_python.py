"""What only the Python client has."""

import base64
import json
import struct
import threading

import numpy as np
import physd
import pytest
from physd import v1
from physd._target import is_loopback
from programs import ROOT, Daemon
from pytest import approx
from scenes import CRATE, crate, numbers, vector


@pytest.fixture
def client(daemon):
    with physd.Client(daemon.address) as connected:
        yield connected


def test_python_values_stand_for_their_json(client):
    body = {
        "id": np.int64(1),
        "position": np.array([1, 2, 3], np.float32),
        "rotation": (0, 1, 0, 0),
        "userData": b"\0\xff",
        "gravity_scale": np.float32(0.5),
        "colliders": [v1.Collider(shape_name="wedge")],
    }
    points = np.vstack([np.eye(3), np.zeros(3)])
    mesh = {"packed_vertices": points, "indices": np.array([[0, 1, 2], [0, 3, 1]])}
    shapes = {"wedge": {"convex_hull": {"points": points}}, "sheet": {"triangle_mesh": mesh}}
    scene = {"bodies": [body], "shapes": shapes}
    world = client.create_world("w", scene, paused=True)
    got = world.body(1)
    assert (numbers(got.position), numbers(got.rotation)) == ([1, 2, 3], [0, 1, 0, 0])
    assert (got.user_data, got.gravity_scale) == (b"\0\xff", 0.5)
    assert got.mass_properties.center_of_mass.x == approx(0.25)
    assert world.export_scene().shapes["sheet"].triangle_mesh.indices == [0, 1, 2, 0, 3, 1]
    world.apply({"update_body": {"id": 1}, "restore_defaults": {"paths": ["gravity_scale"]}})
    assert world.body(1).gravity_scale == 1


@pytest.mark.parametrize(
    "command, text",
    [
        ({"teleport": {"positon": {}}}, r"commands\[0\]\.teleport\.positon"),
        ({"teleport": {"position": (1, 2)}}, r"commands\[0\]\.teleport\.position: must have 3"),
        ({"teleport": {"id": "crate"}}, r"commands\[0\].*crate"),
        ({"add_body": {"type": "STATIC"}}, r"commands\[0\].*STATIC"),
        ([{"wake_body": {"id": 1}}], r"commands\[0\]: must be a dict or a Command, not list"),
    ],
)
def test_a_bad_dict_names_its_field(client, command, text):
    with pytest.raises(physd.InvalidArgumentError, match=text):
        client.create_world("w").apply(command)


def test_snapshots_and_files(client, tmp_path):
    (tmp_path / "scene.JSON").write_text(json.dumps({"bodies": [crate(1, 0, 5)]}), "utf-8-sig")
    world = client.create_world("w", tmp_path / "scene.JSON", paused=True)
    stepped = physd.decode_poses(world.step(30, include_velocities=True).poses)
    assert stepped.linear_velocities[0] == approx([0, -9.81 / 2, 0], abs=1e-3)
    (tmp_path / "saved").write_bytes(world.snapshot())
    expected = world.status(include_state_hash=True).state_hash
    for name, source in {"bytes": world.snapshot(), "file": str(tmp_path / "saved")}.items():
        copy = client.create_world(name, source, paused=True)
        assert copy.status(include_state_hash=True).state_hash == expected
    assert world.export_scene().progress.tick == 30
    assert world.reset().world.tick == 0
    world.reset({"bodies": [{} for _ in range(1500)]})
    assert len(list(world.bodies())) == 1500


def test_gltf_buffers_come_only_from_its_folder(client, tmp_path):
    def write_gltf(uri):
        gltf = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "buffers": [{"uri": uri, "byteLength": 36}],
        }
        (folder / "level.GLTF").write_text(json.dumps(gltf), "utf-8-sig")
        return folder / "level.GLTF"

    folder = tmp_path / "level"
    folder.mkdir()
    triangle = struct.pack("<9f", 0, 0, 0, 0, 0, 1, 1, 0, 0)
    (folder / "a mesh.bin").write_bytes(triangle)
    (tmp_path / "outside.bin").write_bytes(triangle)
    inline = "data:application/octet-stream;base64," + base64.b64encode(triangle).decode()
    for uri in ("a%20mesh.bin", inline):
        assert len(client.import_scene(write_gltf(uri), meshes_as_static=True).scene.bodies) == 1
    for uri in ("../outside.bin", "%2e%2e/outside.bin", str(tmp_path / "outside.bin")):
        with pytest.raises(physd.InvalidArgumentError, match="folder or below"):
            client.import_scene(write_gltf(uri), meshes_as_static=True)


def test_waiting_polling_and_closing(client):
    world = client.create_world("w", {"bodies": [crate(1, 0, 5)]}, paused=True)
    mirror = world.mirror()
    assert mirror.poses().positions.tolist() == [[0, 5, 0]]
    assert [frame.whole for frame in mirror.poll()] == [v1.WHOLE_REASON_FIRST]
    assert mirror.poll() == []
    with pytest.raises(TimeoutError):
        mirror.next(timeout=0.01)
    threading.Timer(0.01, mirror.close).start()
    assert list(mirror) == []
    other = world.mirror()
    client.close()
    assert len(list(other)) == 1


def test_render_tick_follows_a_running_world(client):
    world = client.create_world("w", {"bodies": [crate(1, 0, 0)]})
    with world.mirror() as mirror:
        while mirror.next().tick < 12:
            assert 0 <= mirror.render_tick() <= mirror.tick
        assert mirror.render_tick(delay=1e6) == 0
        assert mirror.render_tick(delay=-1e6) == mirror.tick


def test_the_past_of_edited_bodies(client):
    mover = {"linear_velocity": vector(60, 0, 0), "gravity_scale": 0}
    world = client.create_world("w", {"bodies": [crate(5, 0, 0, **mover)]}, paused=True)
    mirror = world.mirror()
    mirror.next()

    def xs_after(change, tick):
        change()
        latest = world.status().sequence
        while mirror.next(timeout=30).sequence < latest:
            continue
        return mirror.poses(tick).positions[:, 0].tolist()

    assert xs_after(lambda: world.step(2), 0.5) == approx([0.5])
    added = {"add_body": {"id": 1, "position": (-9, 0, 0), "colliders": [{"shape": CRATE}]}}
    assert xs_after(lambda: world.apply(added), 0.5) == approx([-9, 0.5])
    for x in (50, 60, 70):
        teleport = {"teleport": {"id": 5, "position": (x, 0, 0)}}
        assert xs_after(lambda teleport=teleport: world.apply(teleport), 1.5) == approx([-9, 1.5])
        assert mirror.poses(2).positions[1, 0] == x
    assert xs_after(lambda: world.apply({"remove_body": {"id": 5}}), 0.5) == [-9]
    assert xs_after(lambda: world.apply({"add_body": crate(5, 20, 0)}), 0.5) == [-9, 20]


def test_every_spelling_of_loopback():
    for line in (ROOT / "tests/e2e/data/targets.txt").read_text().splitlines()[1:]:
        place, target = line.split()
        assert is_loopback(target) == (place == "local"), target


def test_a_mirror_gives_up():
    with Daemon() as daemon, physd.Client(daemon.address) as client:
        mirror = client.create_world("w").mirror(reconnect_seconds=0.2)
        daemon.stop()
        with pytest.raises(physd.UnavailableError, match=daemon.address):
            list(mirror)


def test_the_stub_reaches_the_other_calls():
    with Daemon("--token=a-long-enough-secret") as daemon:
        client = physd.Client(daemon.address, token="a-long-enough-secret\n")
        request = v1.ExchangeRequest(inputs=[v1.Input(tag=7)])
        responses = client.stub.Exchange(iter([request]), metadata=client.metadata())
        assert [output.reply.tag for each in responses for output in each.outputs] == [7]


def test_a_mirror_keeps_no_part_of_a_frame(client):
    """A part would keep its whole frame in memory, for as long as its body lives."""
    world = client.create_world("w", {"bodies": [crate(1, 0, 0, name="crate")]}, paused=True)
    with world.mirror() as mirror:
        frame = mirror.next()
        for part in (frame.bodies[0], frame.colliders[0], frame.settings):
            part.Clear()
        assert mirror.bodies[1].name == "crate"
        assert [collider.id for collider in mirror.colliders.values()] == list(mirror.colliders)
        assert mirror.settings.tick_rate_hz == 60


def test_a_huge_buffer_that_nothing_needs_is_left_out(client, tmp_path):
    size = 300 << 20
    with (tmp_path / "textures.bin").open("wb") as file:
        file.truncate(size)
    gltf = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "textures.bin", "byteLength": size}],
        "extensions": {"KHR_implicit_shapes": {"shapes": [{"type": "sphere", "sphere": {}}]}},
        "nodes": [
            {"extensions": {"KHR_physics_rigid_bodies": {"collider": {"geometry": {"shape": 0}}}}}
        ],
    }
    (tmp_path / "ball.gltf").write_text(json.dumps(gltf))
    assert len(client.import_scene(tmp_path / "ball.gltf").scene.bodies) == 1
