"""A bake moves objects as Blender's own Bullet does. Tolerances are in Blender's units."""

import math

import bpy
from mathutils import Matrix
from scenes import assign, ball, body, constraint, field, floor, key, parent
from support import Case, distance, notes

TILT = (0.3, 0.5, 0.7)


def play(frames):
    scene = bpy.context.scene
    for frame in range(1, frames + 1):
        scene.frame_set(frame)
    active = [o for o in scene.objects if o.rigid_body and o.rigid_body.type == "ACTIVE"]
    # Scale is left out, so that an error in a turn counts the same for every object.
    poses = {o.name: Matrix.LocRotScale(*o.matrix_world.decompose()[:2], None) for o in active}
    scene.frame_set(1)
    return poses


def weightless():
    bpy.context.scene.use_gravity = False


def pair(name, x, kind, offset, rotation=(0, 0, 0), **settings):
    """A box that is joined to a passive one, whose middle is the pivot."""
    base = body(f"{name} base", (x, 0, 0), (0.2,) * 3, TILT, type="PASSIVE")
    location = (x + offset[0], *offset[1:])
    box = body(name, location, mass=2, linear_damping=0.7, angular_damping=0.7)
    # The mesh is shrunk and not the object, since Bullet's inertia ignores an object's scale.
    box.data.transform(Matrix.Scale(0.5, 4))
    constraint(f"{name} joint", kind, base, box, (x, 0, 0), rotation, **settings)
    return box


def limits(**ranges):
    settings = {}
    for axis, (lower, upper) in ranges.items():
        settings |= {f"use_limit_{axis}": True}
        settings |= {f"limit_{axis}_lower": lower, f"limit_{axis}_upper": upper}
    return settings


def locked_but(**ranges):
    axes = [f"{kind}_{letter}" for kind in ("lin", "ang") for letter in "xyz"]
    return limits(**dict.fromkeys(axes, (0, 0)) | ranges)


class BulletTest(Case):
    def assert_agrees(self, frames, tolerance, still=()):
        """Each active body must end as in Bullet, and all but `still` must have gone far."""
        bpy.context.scene.frame_end = frames
        # With its usual ten, Bullet leaves a spring on a long arm too soft.
        bpy.context.scene.rigidbody_world.solver_iterations = 300
        start, bullet = play(1), play(frames)
        bpy.ops.physd.bake()
        physd = play(frames)
        errors = {name: distance(physd[name], bullet[name]) for name in bullet}
        print(f"{max(errors.values()):.4f} from Bullet ", end="", flush=True)
        far = {
            name: (round(error, 3), physd[name].translation, bullet[name].translation)
            for name, error in errors.items()
            if error > tolerance
        }
        self.assertEqual(far, {})
        idle = {name for name in bullet if distance(start[name], bullet[name]) < 3 * tolerance}
        self.assertEqual(idle, set(still))

    def test_gravity_damping_locks_and_speed(self):
        for i, damping in enumerate((0, 0.04, 0.5, 0.95)):
            body(f"Damped {damping}", (3 * i, 0, 0), linear_damping=damping)
        body("Locked", (0, 9, 0)).lock_location = (False, True, False)
        body("Not dynamic", (0, -9, 0), enabled=False)
        scene = bpy.context.scene
        scene.gravity, scene.rigidbody_world.time_scale = (1, 2, -8), 0.5
        scene.rigidbody_world.effector_weights.gravity = 0.7
        self.assert_agrees(48, 0.02, still=["Not dynamic"])

    def test_friction_is_the_product(self):
        floor(friction=0.5)
        bpy.context.scene.gravity = (3, 0, -9)
        for i, friction in enumerate((0, 0.3, 0.5, 0.9)):
            body(f"Slider {friction}", (0, 3 * i, 0.25), (1, 1, 0.5), friction=friction)
        self.assert_agrees(36, 0.03, still=["Slider 0.9"])

    def test_bounce_is_the_product(self):
        # Bullet's push-out adds to a bounce, so the heights come from mechanics: e² h.
        floor(restitution=0.8)
        balls = [ball("Ball", (6 * e, 0, 3), restitution=e, linear_damping=0) for e in (0, 0.5, 1)]
        bpy.context.scene.frame_end = 36
        bpy.ops.physd.bake()
        for obj in balls:
            heights = obj.animation_data.action.fcurves.find("location", index=2)
            peak = max(heights.evaluate(frame) for frame in range(20, 37)) - 0.5
            self.assertAlmostEqual(peak, (0.8 * obj.rigid_body.restitution) ** 2 * 2.5, delta=0.03)

    def test_each_shape_rests_at_its_height(self):
        floor()
        meshes = {"BOX": "cube", "SPHERE": "uv_sphere", "CAPSULE": "cylinder"}
        meshes |= {"CYLINDER": "cylinder", "CONE": "cone", "CONVEX_HULL": "cone", "MESH": "cube"}
        for i, (shape, mesh) in enumerate(meshes.items()):
            for j, turn in enumerate((0, math.pi / 2)[: 1 if mesh == "cone" else 2]):
                obj = body(
                    f"{shape} {j}", (4 * i - 12, 4 * j, 2), (1.2, 0.8, 1.5), (turn, 0, 0), mesh
                )
                obj.data.transform(Matrix.Diagonal((1, 1, 1.4, 1)))
                # Bullet's bounds for a cylinder are too small if it is narrower along y.
                obj.scale.y = 1.3 if shape == "CYLINDER" else obj.scale.y
                obj.lock_rotation, obj.lock_location = (True,) * 3, (True, True, False)
                obj.rigid_body.collision_shape = shape
                if shape in ("CONE", "CONVEX_HULL", "MESH"):
                    assign(obj.rigid_body, use_margin=True, collision_margin=0)
        self.assert_agrees(48, 0.02)

    def test_mesh_sources(self):
        floor()
        for i, source in enumerate(("BASE", "DEFORM", "FINAL")):
            obj = body(source, (4 * i, 0, 4), collision_shape="CONVEX_HULL", mesh_source=source)
            obj.lock_rotation, obj.lock_location = (True,) * 3, (True, True, False)
            assign(obj.modifiers.new("Down", "DISPLACE"), direction="Z", strength=-0.6)
            obj.modifiers.new("Twice", "ARRAY").relative_offset_displace = (0, 0, -1)
        self.assert_agrees(48, 0.02)
        self.assertTrue(all(m.show_viewport for m in bpy.data.objects["DEFORM"].modifiers))

    def test_planes_compounds_and_collections(self):
        body("Plane", (0, 0, 0), (40, 40, 1), mesh="plane", type="PASSIVE")
        table = body("Table", (0, 0, 3), collision_shape="COMPOUND")
        parent(body("Left", (-1, 0, 2)), table)
        parent(body("Right", (1, 0, 2), rotation=(0, 0, 0.5)), table)
        second = [False, True] + [False] * 18
        body("Ghost", (5, 0, 1), collision_collections=second)
        body("Cellar", (5, 0, -3), (4, 4, 1), type="PASSIVE", collision_collections=second)
        body("Both", (9, 0, 2), collision_collections=[True, *second[1:]])
        for obj in bpy.data.objects:
            obj.lock_rotation, obj.lock_location = (True,) * 3, (True, True, False)
        self.assert_agrees(36, 0.03)

    def test_a_body_that_starts_deactivated_waits_to_be_hit(self):
        floor()
        asleep = {"use_deactivation": True, "use_start_deactivated": True}
        body("Left alone", (5, 0, 3), **asleep)
        body("Hit", (0, 0, 3), **asleep)
        body("Falling", (0, 0, 6))
        for obj in bpy.data.objects:
            obj.lock_rotation, obj.lock_location = (True,) * 3, (True, True, False)
        self.assert_agrees(60, 0.03, still=["Left alone"])

    def test_the_origin_is_the_centre_of_mass(self):
        body("Ledge", (0, 0, -0.5), (2, 4, 1), type="PASSIVE")
        plank = body("Plank", (0.5, 0, 1), (4, 1, 0.2), collision_shape="CONVEX_HULL")
        plank.data.transform(Matrix.Translation((0.3, 0, 0)))
        self.assert_agrees(48, 0.03)

    def test_animated_bodies_push_and_can_be_thrown(self):
        floor(friction=1)
        key(
            body("Pusher", (0, 0, 0.6), kinematic=True),
            "location",
            {1: (0, 0, 0.6), 49: (2, 0, 0.6)},
        )
        body("Pushed", (1.5, 0, 0.25), (1, 1, 0.5), friction=1)
        thrown = body("Thrown", (0, 5, 9))
        key(thrown, "location", {1: (0, 5, 9), 25: (4, 5, 14)})
        key(thrown.rigid_body, "kinematic", {1: True, 13: False})
        self.assert_agrees(36, 0.04)

    def test_limits_of_each_kind_and_direction(self):
        upright, sloping = (math.pi / 2, 0, 0), (0, 0.6, 0)
        pair("Fixed", -12, "FIXED", (1, 0, 0))
        for i, side in enumerate((1, -1)):
            x, turn, slope = 40 * i, (-0.4, 0.9), (0, 0.6 * side, 0)
            pair(f"Hinge {side}", x, "HINGE", (side, 0, 0), upright, **limits(ang_z=turn))
            pair(f"Slider {side}", x + 4, "SLIDER", (0, 1, 0), slope, **limits(lin_x=(-0.5, 1)))
            piston = limits(lin_x=(0, 0.5), ang_x=turn)
            pair(f"Piston {side}", x + 8, "PISTON", (0, side, 0), sloping, **piston)
            for j, kind in enumerate(("GENERIC", "GENERIC_SPRING")):
                at, name = x + 12 + 12 * j, f"{kind} {side}"
                about_x = locked_but(ang_x=turn, lin_z=(-0.3, 1))
                pair(f"{name} x", at, kind, (0, side, 0), **about_x)
                pair(f"{name} y", at + 4, kind, (side, 0, 0), **locked_but(ang_y=turn))
                pair(f"{name} z", at + 8, kind, (side, 0, 0), upright, **locked_but(ang_z=turn))
        self.assert_agrees(72, 0.03, still=["Fixed"])

    def test_swings_and_springs(self):
        pair("Point", 0, "POINT", (1, 0.5, 0))
        pair("Hinge", 4, "HINGE", (1, 0, 0), (1.2, 0, 0.3))
        spring = {"use_spring_z": True, "spring_stiffness_z": 30, "spring_damping_z": 2}
        pair("Spring", 8, "GENERIC_SPRING", (0, 0, 0), **locked_but(lin_z=(1, -1)), **spring)
        spring = {"use_spring_ang_x": True, "spring_stiffness_ang_x": 25, "spring_damping_ang_x": 3}
        pair("Torsion", 12, "GENERIC_SPRING", (0, 1, 0), **locked_but(ang_x=(1, -1)), **spring)
        self.assert_agrees(24, 0.04)

    def test_motors(self):
        weightless()
        for i, impulse in enumerate((100, 0.4)):
            turning = {"motor_ang_target_velocity": 2, "motor_ang_max_impulse": impulse / 2}
            pair(f"Turn {impulse}", 8 * i, "MOTOR", (0, 0, 0), use_motor_ang=True, **turning)
            sliding = {"motor_lin_target_velocity": 2, "motor_lin_max_impulse": impulse * 4}
            pair(f"Slide {impulse}", 8 * i + 4, "MOTOR", (0, 0, 0), use_motor_lin=True, **sliding)
        self.assert_agrees(24, 0.03)

    def test_breaking(self):
        weight_in_one_step = 2 * 9.81 / 240
        for name, x, share in (("Holds", 0, 1.3), ("Breaks", 4, 0.8)):
            threshold = share * weight_in_one_step
            pair(name, x, "POINT", (0, 0, -1), use_breaking=True, breaking_threshold=threshold)
        self.assert_agrees(24, 0.15, still=["Holds"])

    def assert_field_agrees(self, kind, tolerance, still=(), **settings):
        bpy.context.scene.gravity = (0, 0, -0.5)
        for name, location, mass in (
            ("A", (2, 0, 1), 1),
            ("B", (-3, 2, -2), 0.5),
            ("C", (0, -4, 3), 2),
        ):
            ball(name, location, 0.2, mass=mass)
        field(kind, (0.3, 0, 0), (0.2, 0.3, 0), **settings)
        self.assert_agrees(36, tolerance, still)
        self.assertEqual(notes(), {})

    def test_wind_with_flow(self):
        self.assert_field_agrees("WIND", 0.03, strength=100)

    def test_wind_in_a_tube_on_one_side(self):
        tube = {"falloff_type": "TUBE", "use_radial_max": True, "radial_max": 3.5}
        self.assert_field_agrees("WIND", 0.05, strength=100, flow=0, z_direction="POSITIVE", **tube)

    def test_force_with_a_maximum_distance(self):
        self.assert_field_agrees(
            "FORCE", 0.05, strength=60, use_max_distance=True, distance_max=4.5
        )

    def test_force_with_a_falloff(self):
        self.assert_field_agrees("FORCE", 0.05, strength=600, falloff_power=2)

    def test_force_from_a_plane(self):
        self.assert_field_agrees("FORCE", 0.03, strength=60, shape="PLANE")

    def test_gravitation(self):
        self.assert_field_agrees("FORCE", 0.05, strength=200, use_gravity_falloff=True)

    def test_harmonic(self):
        self.assert_field_agrees("HARMONIC", 0.05, strength=30, harmonic_damping=0.1, rest_length=1)

    def test_drag(self):
        self.assert_field_agrees("DRAG", 0.01, linear_drag=0, quadratic_drag=1.5)

    def test_a_unit_scale_changes_no_motion(self):
        bpy.context.scene.unit_settings.scale_length = 0.1
        spring = {"use_spring_ang_x": True, "spring_stiffness_ang_x": 25, "spring_damping_ang_x": 3}
        pair("Torsion", 0, "GENERIC_SPRING", (0, 1, 0), **locked_but(ang_x=(1, -1)), **spring)
        pair("Slider", 4, "SLIDER", (0, 1, 0), (0, 0.6, 0), **limits(lin_x=(-0.5, 1)))
        body("Shelf", (9, 0, -1), (4, 4, 1), type="PASSIVE")
        body("Hull", (9, 0, 1), collision_shape="CONVEX_HULL")
        ball("Free", (20, 0, 0))
        field("HARMONIC", (5, 0, 0), strength=2, harmonic_damping=0.1)
        self.assert_agrees(24, 0.05)
