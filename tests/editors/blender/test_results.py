"""What the add-on leaves behind on purpose: keyframes and scene files."""

import json
import math

import bpy
from bl_ext.user_default.physd.bake import Bake
from bl_ext.user_default.physd.settings import open_link
from mathutils import Matrix
from scenes import (
    assign,
    ball,
    body,
    constraint,
    field,
    floor,
    key,
    parent,
    playground,
    position,
    transforms,
)
from support import BIN, Case, distance, notes, pose_matrix, set_preferences, status


class BakeTest(Case):
    def test_the_keys_are_the_poses_that_the_scene_file_gives(self):
        playground()
        scene = bpy.context.scene
        scene.render.fps, scene.frame_end = 30, 40
        for i, mode in enumerate(("ZYX", "QUATERNION", "AXIS_ANGLE")):
            obj = body(mode, (3 * i, 6, 2), rotation=(0.5, 0.3, i))
            assign(
                obj, rotation_mode=mode, delta_location=(0, 1, 0), delta_rotation_euler=(0.2, 0, 0)
            )
        parent(bpy.data.objects["ZYX"], bpy.data.objects["QUATERNION"])
        bpy.ops.physd.save_scene(filepath=str(self.folder / "scene.json"))
        self.daemon.ask("create", "game", self.folder / "scene.json", "--paused")
        bpy.ops.physd.bake()
        self.assertFalse(scene.rigidbody_world.enabled)
        for frame in (14, 27, 40):
            self.daemon.ask("step", "game", "--ticks=26")
            scene.frame_set(frame)
            for name, state in self.daemon.bodies("game").items():
                pose = Matrix.LocRotScale(
                    *bpy.data.objects[name].matrix_world.decompose()[:2], None
                )
                self.assertLess(distance(pose, pose_matrix(state)), 1e-3, name)
        self.wait(lambda: len(self.daemon.worlds()) == 1)

    def test_a_bake_can_be_made_again_and_removed_and_keeps_the_users_keys(self):
        floor()
        box = body("Box", (0, 0, 3), rotation=(0.1, 0.2, 0.3))
        keyed = body("Keyed", (4, 0, 3))
        key(keyed, "location", {1: (4, 0, 3), 9: (5, 0, 3)})
        action, before = keyed.animation_data.action, transforms()
        bpy.context.scene.frame_end = 40
        for height in (0, -1):
            bpy.data.objects["Floor"].location.z = height - 0.5
            bpy.ops.physd.bake()
            bpy.context.scene.frame_set(40)
            self.assertAlmostEqual(position("Keyed").z, height + 0.5, delta=0.01)
        self.assertEqual(len(bpy.data.actions), 3)
        bpy.ops.physd.remove_bake()
        bpy.data.objects["Floor"].location.z = -0.5
        bpy.context.scene.frame_set(1)
        self.assertEqual(transforms(), before)
        self.assertEqual((box.animation_data.action, list(bpy.data.actions)), (None, [action]))
        self.assertEqual(len(action.fcurves[0].keyframe_points), 2)

    def test_a_refusal_is_listed_however_early_it_comes(self):
        self.use_daemon("--max-triangles=100")
        body("Dense", (9, 0, 1), mesh="uv_sphere", collision_shape="MESH", collision_margin=0)
        bpy.context.scene.frame_end = 3
        link = open_link(bpy.context)
        for _ in Bake(bpy.context.scene, bpy.context.view_layer, link).run():
            self.wait(lambda: not link.busy)
        self.assertIn("--max-triangles", notes()["Dense"])

    def test_what_spoils_a_bake_is_named(self):
        floor()
        body("Driven", (0, 0, 3)).driver_add("location", 2).driver.expression = "3"
        body("Sticky", (3, 0, 3), friction=1e9)
        scene = bpy.context.scene
        scene.physd.tick_rate, scene.frame_end = 10_000, 3
        bpy.ops.physd.bake()
        self.assertEqual(notes().keys(), {"Driven", "Sticky"})
        self.assertIn("drivers", notes()["Driven"])
        self.assertIn("friction: must be", notes()["Sticky"])

    def test_a_compound_that_lands_flat_stays_where_it_fell(self):
        floor()
        table = body("Table", (0, 0, 3), collision_shape="COMPOUND")
        parent(body("Left", (-1, 0, 2)), table)
        parent(body("Right", (1, 0, 2), rotation=(0, 0, 0.5)), table)
        bpy.context.scene.frame_end = 48
        bpy.ops.physd.bake()
        bpy.context.scene.frame_set(48)
        self.assert_near(position("Table"), (0, 0, 1.5), 0.002)

    def test_a_failed_bake_changes_nothing(self):
        playground()
        bpy.context.scene.frame_set(7)
        before = transforms()
        self.daemon.ask("drain")
        with self.assertRaisesRegex(RuntimeError, "draining"):
            bpy.ops.physd.bake()
        self.assertEqual(
            (transforms(), list(bpy.data.actions), status.progress), (before, [], None)
        )

    def test_a_deforming_mesh_and_a_keyed_field_act_in_a_bake(self):
        ground = body("Ground", (0, 0, 0), (4, 4, 1), mesh="plane", type="PASSIVE")
        assign(ground.rigid_body, collision_shape="MESH", use_deform=True, kinematic=True)
        sinking = ground.modifiers.new("Sink", "DISPLACE")
        sinking.direction = "Z"
        key(sinking, "strength", {1: 0, 10: -2})
        ball("Ball", (0.3, 0.6, 0.5))
        fan = field("WIND", flow=0)
        key(fan.field, "strength", {1: 0, 40: 1000})
        bpy.context.scene.frame_end = 50
        bpy.ops.physd.bake()
        bpy.context.scene.frame_set(39)
        self.assertAlmostEqual(position("Ball").z, -0.5, delta=0.01)
        bpy.context.scene.frame_set(50)
        self.assertGreater(position("Ball").z, 1)

    def test_a_joint_stays_fixed_in_an_animated_body_until_a_key_disables_it(self):
        hook = body("Hook", (0, 0, 0), kinematic=True)
        key(hook, "location", {1: (0, 0, 0), 21: (0, 0, 2)})
        joint = constraint("Weld", "FIXED", hook, body("Load", (2, 0, 0)), (1, 0, 0))
        key(joint.rigid_body_constraint, "enabled", {1: True, 30: False})
        key(joint.rigid_body_constraint, "use_breaking", {1: True, 10: False})
        bpy.context.scene.frame_end = 50
        bpy.ops.physd.bake()
        bpy.context.scene.frame_set(29)
        self.assert_near(position("Load"), (2, 0, 2), 0.01)
        bpy.context.scene.frame_set(50)
        self.assertLess(position("Load").z, -1)

    def test_a_mirrored_hull_is_mirrored(self):
        floor()
        cone = body("Cone", (0, 0, 3), (1, 1, -2), mesh="cone")
        cone.data.transform(Matrix.Translation((0, 0, 0.25)))
        cone.lock_rotation = (True,) * 3
        bpy.context.scene.frame_end = 40
        bpy.ops.physd.bake()
        bpy.context.scene.frame_set(40)
        lowest = min((cone.matrix_world @ vertex.co).z for vertex in cone.data.vertices)
        self.assertAlmostEqual(lowest, 0, delta=0.01)


class SceneFileTest(Case):
    def test_the_steps_of_the_tutorial(self):
        bpy.ops.wm.read_homefile()
        set_preferences(daemon="START", program=str(BIN / "physd"))
        cube = bpy.context.object
        cube.location.z = 5
        bpy.ops.rigidbody.objects_add(type="ACTIVE")
        bpy.ops.mesh.primitive_plane_add(size=30)
        bpy.ops.rigidbody.objects_add(type="PASSIVE")
        self.start()
        self.wait(lambda: abs(position("Cube").z - 1) < 0.01)
        bpy.ops.mesh.primitive_cube_add(location=(0, 0, 2))
        bpy.ops.rigidbody.objects_add(type="PASSIVE")
        bpy.context.object.physd.trigger = True
        self.wait(lambda: "Cube entered Cube.001" in status.events)
        bpy.ops.physd.stop()
        bpy.context.object.select_set(False)
        bpy.ops.mesh.primitive_cube_add(location=(4, 0, 5))
        bpy.ops.rigidbody.objects_add(type="PASSIVE")
        cube.select_set(True)
        bpy.ops.rigidbody.connect(con_type="HINGE", pivot_type="ACTIVE")
        bpy.data.objects["Constraint"].rotation_euler.x = math.pi / 2
        self.start()
        self.wait(lambda: position("Cube").z < 3)
        self.assertAlmostEqual((position("Cube") - position("Constraint")).length, 4, delta=0.02)
        bpy.ops.physd.save_scene(filepath=str(self.folder / "level.json"))
        self.daemon.ask("create", "level", self.folder / "level.json")
        self.assertEqual(
            (list(self.daemon.items("joints", "level")), notes()), (["Constraint"], {})
        )

    def test_it_has_y_up_metres_the_names_and_each_mesh_once(self):
        bpy.context.scene.unit_settings.scale_length = 0.5
        for name in ("Rock", 'Fels "ä"'):
            body(name, (2, 4, 6), mesh="cone", mass=16)
        goal = body("Goal", (0, 0, 0), (2, 4, 8), type="PASSIVE", kinematic=True)
        goal.physd.trigger = True
        path = self.folder / "level.json"
        bpy.ops.physd.save_scene(filepath=str(path))
        self.assertEqual(len(json.loads(path.read_text())["shapes"]), 1)
        self.assertEqual(list(notes()), ["Goal"])
        self.daemon.ask("create", "game", path, "--paused")
        bodies = self.daemon.bodies("game")
        self.assertEqual(bodies['Fels "ä"']["position"], {"x": 1, "y": 3, "z": -2})
        self.assertEqual(bodies["Rock"]["mass"], 2)
        (sensor,) = bodies["Goal"]["colliders"]
        self.assertTrue(sensor["sensor"])
        self.assertEqual(sensor["shape"]["box"]["half_extents"], {"x": 0.5, "y": 2, "z": 1})

    def test_it_is_written_through_a_link_and_its_sleepers_stay_put(self):
        body("Asleep", (0, 0, 3), use_deactivation=True, use_start_deactivated=True)
        real, link = self.folder / "real.json", self.folder / "link.json"
        real.touch(0o600)
        link.symlink_to(real)
        bpy.ops.physd.save_scene(filepath=str(link))
        self.assertEqual((link.is_symlink(), real.stat().st_mode & 0o777), (True, 0o600))
        self.daemon.ask("create", "game", real, "--paused")
        self.daemon.ask("step", "game", "--ticks=30")
        self.assertEqual(self.daemon.bodies("game")["Asleep"]["position"]["y"], 3)

    def test_a_folder_that_is_missing_is_named(self):
        floor()
        with self.assertRaisesRegex(RuntimeError, "Cannot write .*nowhere"):
            bpy.ops.physd.save_scene(filepath=str(self.folder / "nowhere" / "level.json"))
