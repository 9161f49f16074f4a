"""The live preview, and edits while it runs."""

import math

import bpy
from mathutils import Matrix, Vector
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
from support import Case, distance, notes, pose_matrix, preview, status


def rests_at(name, height):
    return abs(position(name).z - height) < 0.01


class PreviewTest(Case):
    def assert_objects_are_where_the_daemon_says(self):
        self.pause()
        self.assertLess(self.daemon.mismatch(), 1e-4)
        bpy.ops.physd.pause()
        self.wait(lambda: not preview.running.paused)

    def test_a_stack_a_hinge_and_a_trigger_run_take_edits_and_are_put_back(self):
        playground()
        objects, expected = bpy.data.objects, transforms()
        self.start()
        self.wait(lambda: rests_at("Ball", 0.4) and rests_at("Crate 2", 2.5) and rests_at("Bar", 2))
        self.assertEqual(list(status.events), ["Ball entered Goal"])
        self.assertAlmostEqual((position("Bar") - position("Hinge")).length, 1, delta=0.005)
        self.assert_objects_are_where_the_daemon_says()

        objects["Crate 0"].rigid_body.mass = 7
        objects["Ball"].location = (5, -5, 2)
        objects["Crate 2"].scale = (0.5, 0.5, 0.5)
        self.wait(lambda: rests_at("Crate 2", 2.25) and "Ball left Goal" in status.events)
        self.wait(lambda: rests_at("Ball", 0.4))
        self.assert_near(position("Ball"), (5, -5, 0.4), 0.02)
        self.assertEqual(self.daemon.bodies()["Crate 0"]["mass"], 7)
        self.assert_objects_are_where_the_daemon_says()

        bpy.ops.physd.stop()
        expected["Ball"][0][0], expected["Crate 2"][0][3] = (5, -5, 2), (0.5, 0.5, 0.5)
        self.assertEqual(transforms(), expected)
        self.wait(lambda: not self.daemon.worlds())

    def test_objects_come_go_and_change_their_names_meshes_and_kinds(self):
        playground()
        objects = bpy.data.objects
        self.start()
        self.wait(lambda: rests_at("Ball", 0.4))
        ball_id = self.daemon.bodies()["Ball"]["id"]
        objects["Ball"].name = 'Bäll "1"'
        objects.remove(objects["Crate 0"])
        new = body("New", (8, 8, 2), collision_shape="CONVEX_HULL")
        objects["Hinge"].rigid_body_constraint.enabled = False
        self.wait(lambda: rests_at("New", 0.5) and position("Bar").z < 1.1)
        self.assertEqual(self.daemon.bodies()['Bäll "1"']["id"], ball_id)
        self.assertNotIn("Crate 0", self.daemon.bodies())

        new.data.transform(Matrix.Scale(0.5, 4))
        new.data.update()
        self.wait(lambda: rests_at("New", 0.25))
        new.rigid_body.type = "PASSIVE"
        self.wait(lambda: self.daemon.bodies()["New"]["type"] == "BODY_TYPE_STATIC")
        self.assertEqual(position("New").z, 2)
        new.rigid_body.type, new.lock_location = "ACTIVE", (True, False, False)
        self.wait(lambda: rests_at("New", 0.25))
        new.lock_location = (False, False, False)
        objects["Floor"].location.z -= 1
        objects["Goal"].physd.trigger = False
        self.wait(lambda: rests_at("New", -0.75))
        self.assert_objects_are_where_the_daemon_says()
        self.assertEqual(notes(), {})

    def test_gravity_and_fields_can_be_edited(self):
        floor()
        body("Light", (0, 0, 0.5))
        body("Heavy", (3, 0, 0.5), mass=50)
        self.start()
        lift = field("WIND", strength=600, flow=0, use_max_distance=True, distance_max=3)
        self.wait(lambda: position("Light").z > 2)
        self.assertTrue(rests_at("Heavy", 0.5))
        bpy.data.objects.remove(lift)
        self.wait(lambda: len(self.daemon.bodies()) == 3)
        self.assertEqual(self.daemon.bodies()["Heavy"].get("gravity_scale", 1), 1)
        bpy.context.scene.gravity = (0, 0, 5)
        self.wait(lambda: position("Heavy").z > 2)

    def test_a_broken_joint_is_logged_and_comes_back_when_it_is_edited(self):
        floor()
        hook, load = body("Hook", (0, 0, 4), type="PASSIVE"), body("Load", (0, 0, 2), mass=100)
        rope = constraint("Rope", "FIXED", hook, load, (0, 0, 3), use_breaking=True)
        rope.rigid_body_constraint.breaking_threshold = 1
        self.start()
        self.wait(lambda: rests_at("Load", 0.5))
        self.assertIn("Rope broke", status.events)
        rope.rigid_body_constraint.use_breaking = False
        self.wait(lambda: rests_at("Load", 2))

    def test_any_transform_shows_the_simulated_pose_and_is_put_back(self):
        floor()
        bpy.ops.object.empty_add(location=(1, 2, 3), rotation=(0.3, 0.4, 0.5))
        holder = bpy.context.object
        holder.scale = (-2, 2, 2)
        for i, mode in enumerate(("XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE") * 2):
            obj = body(f"Box {i}", (3 * i - 10, 0, 2), (1, (-0.7, 0.7)[i % 2], 0.5), (0.4, 0.2, i))
            assign(obj, rotation_mode=mode, delta_location=(0, 1, 0), delta_scale=(1.2, 1, 1))
            assign(
                obj, delta_rotation_euler=(0.1, 0.2, 0), delta_rotation_quaternion=(1, 0.2, 0, 0)
            )
            if i >= 4:
                parent(obj, holder)
        rider = body("Rider", (0, 8, 3), rotation=(0.5, 0, 0))
        parent(rider, body("Carrier", (0, -8, 2), rotation=(0, 0.5, 0.3)))
        bpy.context.view_layer.update()
        simulated = [o for o in bpy.data.objects if o.rigid_body and o.name != "Floor"]
        before, rest = transforms(), {obj: obj.matrix_world.copy() for obj in simulated}
        self.start()
        self.wait(lambda: all(obj.matrix_world.translation.z < 0.8 for obj in simulated))
        self.pause()
        bodies = self.daemon.bodies()
        self.daemon.ask("create", "start", self.save_scene(), "--paused")
        self.wait(lambda: position("Rider").z < 0.8)
        starts = self.daemon.bodies("start")
        for obj in simulated:
            motion = pose_matrix(bodies[obj.name]) @ pose_matrix(starts[obj.name]).inverted()
            self.assertLess(distance(obj.matrix_world, motion @ rest[obj]), 1e-4, obj.name)
        bpy.ops.physd.stop()
        self.assertEqual(transforms(), before)

    def save_scene(self):
        bpy.ops.physd.save_scene(filepath=str(self.folder / "scene.json"))
        return self.folder / "scene.json"

    def test_an_edit_to_a_delta_is_kept(self):
        floor()
        box = body("Box", (0, 0, 3))
        self.start()
        self.wait(lambda: rests_at("Box", 0.5))
        box.delta_location.x = 4
        self.wait(lambda: rests_at("Box", 0.5) and position("Box").x > 3.9)
        bpy.ops.physd.stop()
        self.assertEqual(tuple(box.delta_location), (4, 0, 0))

    def test_animated_bodies_follow_the_timeline_and_simulated_parents(self):
        floor()
        lift = body("Lift", (0, 0, 0.5), type="PASSIVE", kinematic=True)
        key(lift, "location", {1: (0, 0, 0.5), 41: (0, 0, 1.5)})
        box = body("Box", (0, 0, 2))
        halo = body("Halo", (0, 0, 4), type="PASSIVE", kinematic=True)
        parent(halo, box)
        bpy.context.scene.frame_set(30)
        before = transforms()
        self.start()
        self.wait(lambda: rests_at("Box", 1.5))
        for frame in range(6, 42, 5):
            bpy.context.scene.frame_set(frame)
            self.wait(lambda: rests_at("Box", position("Lift").z + 1))
        self.assertTrue(rests_at("Halo", 4.5))
        self.wait(lambda: self.daemon.mismatch() < 1e-3)
        box.location.x = 5
        bpy.context.scene.frame_set(42)
        self.wait(lambda: rests_at("Box", 0.5) and position("Box").x > 4.9)
        box.location.x = 0
        bpy.ops.physd.stop()
        self.assertEqual(transforms(), before)

    def test_what_is_not_carried_over_is_listed_by_name(self):
        self.use_daemon("--max-triangles=100")
        ground = floor()
        body("Dense", (9, 0, 1), mesh="uv_sphere", collision_shape="MESH", collision_margin=0)
        body("Flat", (3, 0, 1), (1, 1, 0))
        body("Egg", (6, 0, 1), (1, 1, 2), mesh="uv_sphere", collision_shape="SPHERE")
        body("Asleep", (0, 3, 1), use_deactivation=True, use_start_deactivated=True)
        body("Cone", (0, 6, 1), mesh="cone", collision_shape="CONE")
        body("Childless", (0, 9, 1), collision_shape="COMPOUND")
        body("Hollow", (0, 12, 1), collision_shape="CONVEX_HULL").data.clear_geometry()
        constraint("Loose", "HINGE", ground, None, (0, 0, 0))
        field("VORTEX")
        field("FORCE", (0, 0, 99), use_max_distance=True, distance_max=1)
        ball("Fine", (0, 0, 2))
        self.start()
        self.wait(lambda: rests_at("Fine", 0.5) and "Dense" in notes())
        words = {"Dense": "--max-triangles", "Flat": "scale", "Egg": "round", "Asleep": "awake"}
        words |= {"Cone": "margin", "Childless": "children", "Hollow": "empty"}
        words |= {"Loose": "two different objects", "Vortex": "Only Force"}
        self.assertEqual(notes().keys(), words.keys())
        for name, word in words.items():
            self.assertIn(word, notes()[name])

        bpy.data.objects["Dense"].rigid_body.collision_shape = "SPHERE"
        bpy.data.objects["Flat"].scale.z = 1
        self.wait(lambda: rests_at("Dense", 0.5) and rests_at("Flat", 0.5))
        self.assertEqual(notes().keys(), words.keys() - {"Dense", "Flat"})

    def test_a_mesh_larger_than_one_message_arrives_whole(self):
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=350, y_subdivisions=350, size=20)
        bpy.ops.rigidbody.object_add(type="PASSIVE")
        bpy.context.object.rigid_body.collision_shape = "MESH"
        assign(bpy.context.object.rigid_body, collision_margin=0)
        slab = bpy.context.object.copy()
        bpy.context.collection.objects.link(slab)
        assign(slab, name="Slab", location=(0, 0, 1), scale=(0.1, 0.1, 0.1))
        assign(slab.rigid_body, type="ACTIVE", collision_shape="CONVEX_HULL")
        ball("Ball", (9, 9, 2))
        self.start()
        self.wait(lambda: rests_at("Ball", 0.5) and rests_at("Slab", 0))
        self.assertEqual(notes(), {"Slab": "Its hull is simplified to at most 1000 corners."})

    def test_hidden_objects_collide(self):
        hidden = bpy.data.collections.new("Hidden")
        bpy.context.scene.collection.children.link(hidden)
        for i, shape in enumerate(("BOX", "CONVEX_HULL", "MESH")):
            shelf = body(shape, (5 * i, 0, 1), (3, 3, 2), type="PASSIVE", collision_shape=shape)
            shelf.modifiers.new("Twice", "ARRAY").relative_offset_displace = (0, 0, 1)
            shelf.rigid_body.mesh_source, shelf.hide_viewport = "FINAL", i > 0
            bpy.context.scene.collection.objects.unlink(shelf)
            hidden.objects.link(shelf)
            ball(f"On {shape}", (5 * i, 0, 5))
        bpy.context.view_layer.layer_collection.children["Hidden"].exclude = True
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "hidden.blend"))
        bpy.ops.wm.revert_mainfile()
        self.start()
        heights = {"On BOX": 3.5, "On CONVEX_HULL": 4.5, "On MESH": 4.5}
        self.wait(lambda: all(rests_at(name, height) for name, height in heights.items()))

    def test_edit_mode_reshapes_a_body_and_a_compound_enters_a_trigger_once(self):
        floor()
        body("Zone", (5, 0, 0.5), (4, 4, 1), type="PASSIVE").physd.trigger = True
        whole = body("Whole", (5, 0, 2), collision_shape="COMPOUND")
        for x in (4.4, 5.6):
            parent(body("Part", (x, 0, 2)), whole)
        body("Hull", (0, 0, 2), collision_shape="CONVEX_HULL")
        self.start()
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.transform.resize(value=(0.5, 0.5, 0.5))
        self.wait(lambda: rests_at("Hull", 0.25) and rests_at("Whole", 0.5))
        self.assertEqual(list(status.events), ["Whole entered Zone"])

    def test_a_pull_lifts_a_chain_by_its_light_end_and_expires_in_the_daemon(self):
        floor()
        hand, load = body("Hand", (0, 0, 1.5), (0.3,) * 3), body("Load", (0, 0, 0.5), mass=30)
        constraint("Arm", "POINT", hand, load, (0, 0, 1.2))
        self.start()
        spring = {"spring": {"frequency_hz": 10, "damping_ratio": 1}}
        joint = {"id": 999, "body_b": int(self.daemon.bodies()["Hand"]["id"])}
        joint |= {"frame_a": {"position": {"y": 3.5}}}
        joint |= {"six_axis": {f"linear_{axis}": spring for axis in "xyz"}}

        def pulled_up():
            preview.running.link.pull([joint], 60)
            return math.isclose(position("Hand").z, 3.4, abs_tol=0.1)

        self.wait(pulled_up)
        self.wait(lambda: list(self.daemon.items("joints")) == ["Arm"] and position("Load").z < 0.9)
        self.assertEqual(Vector(hand.location), Vector((0, 0, 1.5)))
