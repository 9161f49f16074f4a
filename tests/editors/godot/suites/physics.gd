extends "comparing_suite.gd"
## Bodies, shapes, materials and joints, against Godot's own physics.


func test_shapes_3d():
	var heights := PackedFloat32Array([0, 0, 0, 0, 1, 1, 0, 1, 1])
	var shapes := [
		box(Vector3(1, 0.6, 1)), SphereShape3D.new(), CapsuleShape3D.new(), CylinderShape3D.new(),
		BoxMesh.new().create_convex_shape(), BoxMesh.new().create_trimesh_shape(),
		make(HeightMapShape3D.new(), {"map_width": 3, "map_depth": 3, "map_data": heights}),
	]
	var upright := {"axis_lock_linear_x": true, "axis_lock_linear_z": true, "lock_rotation": true}
	await compare("a shape", false, 90, 0.05, func(root):
		for shape in shapes:
			var at := Vector3(4 * root.get_child_count(), 0, 0)
			var offset := {"position": Vector3(0, 0.2, 0) - (Vector3(0.5, 0, 0.5) if shape is HeightMapShape3D else Vector3.ZERO)}
			add_body(root, StaticBody3D.new(), shape, {"position": at, "scale": Vector3.ONE * (1.5 if is_jolt else 1.0)}, offset)
			probe(root, upright.merged({"position": at + Vector3.UP * 3}))
		var prism: Node = make(StaticBody3D.new(), {"position": Vector3(-8, 0, 0)}, root)
		var outline := PackedVector2Array([Vector2(-2, 2), Vector2(-1, 1), Vector2(1, 1), Vector2(2, 2), Vector2(2, 0), Vector2(-2, 0)])
		make(CollisionPolygon3D.new(), {"polygon": outline}, prism)
		probe(root, {"position": Vector3(-8, 3, 0)})
		make(CSGBox3D.new(), {"use_collision": true, "position": Vector3(-16, 0, 0)}, root)
		probe(root, {"position": Vector3(-16, 3, 0)})
		add_body(root, StaticBody3D.new(), box(CUBE), {"position": Vector3(-24, 1, 0)}, {"disabled": true})
		# With Jolt, Godot 4.6 collides with a plane on the other side of its origin than it draws it.
		var plane := Plane(Vector3.UP, 0 if is_jolt else -1)
		add_body(root, StaticBody3D.new(), make(WorldBoundaryShape3D.new(), {"plane": plane}), {"position": Vector3.DOWN})
		probe(root, {"position": Vector3(-24, 3, 0)}))


func test_shapes_2d():
	var outline := PackedVector2Array([Vector2(-90, -90), Vector2(-60, -40), Vector2(60, -40), Vector2(90, -90), Vector2(90, 0), Vector2(-90, 0)])
	var shapes := [
		box(SQUARE), CircleShape2D.new(), CapsuleShape2D.new(),
		make(SegmentShape2D.new(), {"a": Vector2(-50, 9), "b": Vector2(50, 9)}),
		make(ConvexPolygonShape2D.new(), {"points": PackedVector2Array([Vector2(-40, -30), Vector2(40, -30), Vector2(0, 30)])}),
		make(ConcavePolygonShape2D.new(), {"segments": outline.slice(1, 5)}),
	]
	await compare("a shape", true, 90, 0.03, func(root):
		for shape in shapes:
			var at := Vector2(200 * root.get_child_count(), 0)
			add_body(root, StaticBody2D.new(), shape, {"position": at, "scale": Vector2(-1.5, 1.5)}, {"position": Vector2(0, -20)})
			probe(root, {"position": at + Vector2.UP * 200, "lock_rotation": true})
		for mode in [CollisionPolygon2D.BUILD_SOLIDS, CollisionPolygon2D.BUILD_SEGMENTS]:
			var bowl: Node2D = make(StaticBody2D.new(), {"position": Vector2(-400 - 400 * mode, 0)}, root)
			make(CollisionPolygon2D.new(), {"polygon": outline, "build_mode": mode}, bowl)
			probe(root, {"position": bowl.position + Vector2.UP * 200})
		add_body(root, StaticBody2D.new(), box(Vector2(200, 10)), {"position": Vector2(-1200, -80)}, {"one_way_collision": true})
		probe(root, {"position": Vector2(-1200, 0), "linear_velocity": Vector2(0, -600), "lock_rotation": true})
		add_body(root, StaticBody2D.new(), make(WorldBoundaryShape2D.new(), {"distance": -100}))
		probe(root, {"position": Vector2(-1600, 0)}))


func test_motion_and_mass_3d():
	var cases := [
		{"linear_velocity": Vector3(3, 2, 1), "angular_velocity": Vector3(0, 2, 0), "gravity_scale": 0.3},
		{"linear_velocity": Vector3(3, 2, 1), "linear_damp": 1.5, "angular_velocity": Vector3(2, 0, 0), "angular_damp": 1},
		{"linear_velocity": Vector3(9, 0, 0), "linear_damp_mode": RigidBody3D.DAMP_MODE_REPLACE},
		{"constant_force": Vector3(8, 0, 0), "mass": 4, "constant_torque": Vector3(0, 0, 4), "inertia": Vector3(1, 2, 3)},
		{"angular_velocity": Vector3(0, 0, 2), "center_of_mass_mode": 1, "center_of_mass": Vector3(1, 0, 0)},
		{"linear_velocity": Vector3.ONE, "axis_lock_linear_y": true, "angular_velocity": Vector3(1, 1, 0), "axis_lock_angular_x": true},
		{"freeze": true},
	]
	await compare("motion", false, 45, 0.09, func(root):
		for case in cases:
			probe(root, case.merged({"position": Vector3(0, 0, 9 * root.get_child_count())})))


func test_motion_and_mass_2d():
	var cases := [
		{"linear_velocity": Vector2(300, -200), "angular_velocity": 2, "gravity_scale": 0.3},
		{"constant_force": Vector2(800, 0), "mass": 4, "constant_torque": 4000, "inertia": 2000},
		{"angular_velocity": 2, "center_of_mass_mode": 1, "center_of_mass": Vector2(100, 0)},
	]
	await compare("motion", true, 45, 0.09, func(root):
		for case in cases:
			probe(root, case.merged({"position": Vector2(900 * root.get_child_count(), 0)})))


func test_friction_follows_the_rules_for_rough():
	var pairs := [
		[{"friction": 0.2}, {"friction": 0.8}],
		[{"friction": 0.2}, {"friction": 0.8, "rough": true}],
		[{"friction": 0.3, "rough": true}, {"friction": 0.9}],
		[{"friction": 0.3, "rough": true}, {"friction": 0.6, "rough": true}],
	]
	for pair in pairs:
		await compare(str(pair), false, 100, 0.1, func(root):
			ground(root, material(pair[0]))
			probe(root, material(pair[1]).merged({"position": Vector3(0, 0.1, 0), "linear_velocity": Vector3(3, 0, 0)}), box(Vector3(1, 0.2, 1))))
		equal(notes.size(), 0, "the number of notes")
	await compare("a conveyor", false, 60, 0.1, func(root):
		ground(root, {"constant_linear_velocity": Vector3(1, 0, 0), "rotation": Vector3(0, 1, 0)})
		probe(root, {"position": Vector3(0, 0.1, 0)}, box(Vector3(1, 0.2, 1))))


func test_bounce_follows_the_rules_for_absorbent():
	for below in [{}, {"bounce": 0.3, "absorbent": true}, {"bounce": 1, "absorbent": true}]:
		await compare(str(below), false, 50, 0.12, func(root):
			ground(root, material(below))
			probe(root, material({"bounce": 0.8}).merged({"position": Vector3(0, 1.5, 0)}), SphereShape3D.new()), true)
		equal(notes.size(), 0, "the number of notes")


func test_layers_and_masks():
	# Each is the layer and mask of a floor, and those of a body above it.
	var cases := [[1, 1, 2, 1], [1, 2, 2, 2], [4, 0, 0, 4], [1, 1, 1, 2], [8, 1, 1, 9]]
	await compare("layers", false, 45, 0.1, func(root):
		for case in cases:
			var at := Vector3(3 * root.get_child_count(), 0, 0)
			add_body(root, StaticBody3D.new(), box(Vector3.ONE), {"position": at, "collision_layer": case[0], "collision_mask": case[1]})
			probe(root, {"position": at + Vector3.UP, "collision_layer": case[2], "collision_mask": case[3]})
		var support: Node = add_body(root, StaticBody3D.new(), box(Vector3.ONE), {"position": Vector3(-5, 0, 0)})
		probe(root, {"position": Vector3(-5, 1, 0)}).add_collision_exception_with(support)
		add_body(root, StaticBody3D.new(), box(Vector3.ONE), {"position": Vector3(-9, 0, 0)})
		probe(root, {"position": Vector3(-9, 0.75, 0), "collision_layer": 16})
		probe(root, {"position": Vector3(-9, 1.4, 0), "collision_layer": 32, "collision_mask": 16}))


func test_gravity_areas():
	var cases := []
	for mode in range(1, 5):
		cases.append({"gravity_space_override": mode, "gravity": 3, "gravity_direction": Vector3.RIGHT, "rotation": Vector3(0, 1, 0)})
	cases.append({"gravity_space_override": 3, "gravity_point": true, "gravity_point_center": Vector3.ZERO, "gravity": 4})
	cases.append(cases[-1].merged({"gravity_point_unit_distance": 4}))
	cases.append({"gravity_space_override": 3, "gravity": 0, "collision_mask": 4})
	await compare("an area", false, 45, 0.2, func(root):
		for case in cases:
			var at := Vector3(0, 0, 20 * root.get_child_count())
			add_body(root, Area3D.new(), box(Vector3.ONE * 18), case.merged({"position": at, "collision_layer": 8}))
			probe(root, {"position": at + Vector3(5, 0, 0), "collision_layer": 3, "collision_mask": 2}))
	await compare("a 2D area", true, 45, 0.2, func(root):
		add_body(root, Area2D.new(), box(SQUARE * 40), {"gravity_space_override": 3, "gravity_direction": Vector2(0.3, -0.2), "rotation": 1})
		probe(root))


## Joins a probe to a static body, or with `alone` to the world.
func joined(root: Node, joint: Node, properties: Dictionary, probe_properties := {}, alone := false):
	var planar := root is Node2D
	var at = Vector2(300 * root.get_child_count(), 0) if planar else Vector3(0, 0, 3 * root.get_child_count())
	var post: Node = StaticBody2D.new() if planar else StaticBody3D.new()
	add_body(root, post, box(SQUARE / 9 if planar else CUBE / 9), {"position": at, "name": "Post%d" % root.get_child_count()})
	var body: Node = probe(root, probe_properties.merged({"position": at + (Vector2(100, 0) if planar else Vector3.RIGHT)}))
	var ends := {"node_a": NodePath("" if alone else "../" + post.name), "node_b": NodePath("../" + body.name)}
	make(joint, properties.merged(ends).merged({"position": at}), root)


func test_joints_3d():
	var weightless := {"gravity_scale": 0}
	var limit := {"angular_limit/enable": true, "angular_limit/lower": -0.2, "angular_limit/upper": 0.7}
	var motor := {"motor/enable": true, "motor/target_velocity": 0.8, "motor/max_impulse": 10}
	await compare("a joint", false, 60, 0.12, func(root):
		joined(root, PinJoint3D.new(), {}, {"gravity_scale": 0.2})
		for alone in [false, true]:
			joined(root, HingeJoint3D.new(), limit, {}, alone)
			joined(root, HingeJoint3D.new(), motor, weightless, alone)
			joined(root, SliderJoint3D.new(), {"rotation": Vector3(0, 0, 1), "linear_limit/lower_distance": -0.4}, {}, alone)
		joined(root, HingeJoint3D.new(), motor.merged({"motor/max_impulse": 0.01 if is_jolt else 0.001}, true), weightless)
		joined(root, ConeTwistJoint3D.new(), {"swing_span": 0.5})
		joined(root, Generic6DOFJoint3D.new(), {})
		joined(root, Generic6DOFJoint3D.new(), {"linear_limit_y/lower_distance": -0.5, "linear_limit_y/upper_distance": 0.1})
		joined(root, Generic6DOFJoint3D.new(), {"angular_limit_z/lower_angle": -0.2, "angular_limit_z/upper_angle": 0.7})
		if is_jolt:
			joined(root, Generic6DOFJoint3D.new(), {"angular_limit_x/enabled": false, "angular_motor_x/enabled": true, "angular_motor_x/target_velocity": 1}, weightless)
			joined(root, Generic6DOFJoint3D.new(), {"linear_limit_x/enabled": false, "linear_motor_x/enabled": true, "linear_motor_x/target_velocity": 1, "linear_motor_x/force_limit": 99})
			joined(root, Generic6DOFJoint3D.new(), {"linear_limit_y/enabled": false, "linear_spring_y/enabled": true, "linear_spring_y/stiffness": 40, "linear_spring_y/damping": 9, "linear_spring_y/equilibrium_point": 1})
			joined(root, Generic6DOFJoint3D.new(), {"angular_limit_x/enabled": false, "angular_spring_x/enabled": true, "angular_spring_x/stiffness": 4, "angular_spring_x/damping": 1, "angular_spring_x/equilibrium_point": 1}, weightless))
	# In Godot Physics a slider runs away from an angular limit, so this is held to its documented range.
	var poses := await simulate(new_root(false, func(root):
		var turn := {"angular_limit/lower_angle": -0.2, "angular_limit/upper_angle": 0.7}
		joined(root, SliderJoint3D.new(), turn, {"constant_torque": Vector3(0.2, 0, 0)})), 60)
	near(poses.Probe1.basis.get_euler().x, 0.0 if is_jolt else 0.7, 0.01, "a slider's turn")


func test_joints_2d():
	await compare("a joint", true, 60, 0.12, func(root):
		joined(root, PinJoint2D.new(), {}, {"gravity_scale": 0.2})
		joined(root, GrooveJoint2D.new(), {"length": 120, "initial_offset": 100, "rotation": -PI / 2}, {"constant_force": Vector2(200, 0)})
		for damping in [0.1, 1.0, 4.0]:
			joined(root, DampedSpringJoint2D.new(), {"length": 100, "rest_length": 200, "damping": damping, "rotation": -PI / 2}, {"gravity_scale": 0}))
	# Godot's own solver does not keep to a pin's limits and speed, so these are held to what it documents.
	var poses := await simulate(new_root(true, func(root):
		joined(root, PinJoint2D.new(), {"angular_limit_enabled": true, "angular_limit_lower": -0.1, "angular_limit_upper": 0.6})
		joined(root, PinJoint2D.new(), {"motor_enabled": true, "motor_target_velocity": 1})), 60)
	near(Space.to_2d(poses.Probe1).get_rotation(), 0.6, 0.01, "a pin at its limit")
	near(Space.to_2d(poses.Probe4).get_rotation(), 1.0, 0.03, "a pin's motor after a second")


func test_the_project_settings_and_a_hole():
	var settings := {"physics/3d/default_gravity": 2.0, "physics/3d/default_gravity_vector": Vector3.RIGHT, "physics/common/physics_ticks_per_second": 120}
	var before := {}
	for name in settings:
		before[name] = ProjectSettings.get_setting(name)
		ProjectSettings.set_setting(name, settings[name])
	var poses := await simulate(new_root(false, func(root): probe(root, {"linear_damp_mode": 1})), 120)
	near(poses.Probe0.origin, Vector3.RIGHT, 0.01, "a fall of one second")
	for name in before:
		ProjectSettings.set_setting(name, before[name])
	var heights := PackedFloat32Array([NAN, 0, 0, 0, 0, 0, 0, 0, 0])
	poses = await simulate(new_root(false, func(root):
		add_body(root, StaticBody3D.new(), make(HeightMapShape3D.new(), {"map_width": 3, "map_depth": 3, "map_data": heights}))
		probe(root, {"position": Vector3(-0.5, 1, -0.5)})
		probe(root, {"position": Vector3(0.5, 1, -0.5)})), 60)
	check(poses.Probe1.origin.y < -1 and poses.Probe2.origin.y > 0.2, poses)


func test_what_cannot_be_carried_over_is_listed():
	await simulate(new_root(false, func(root):
		var flat := PackedVector3Array([Vector3.ZERO, Vector3.RIGHT, Vector3.UP, Vector3(1, 1, 0)])
		add_body(root, StaticBody3D.new(), make(ConvexPolygonShape3D.new(), {"points": flat}), {"name": "Flat"})
		add_body(root, StaticBody3D.new(), null, {"name": "Empty"})
		add_body(root, CharacterBody3D.new(), SeparationRayShape3D.new(), {"name": "Ray", "up_direction": Vector3.RIGHT})
		add_body(root, CharacterBody3D.new(), null, {"name": "Ghost"})
		add_body(root, RigidBody2D.new(), box(SQUARE), {"name": "Sprite"})
		add_body(root, Area3D.new(), box(CUBE), {"name": "Syrup", "linear_damp_space_override": 1})
		probe(root, {"name": "Odd", "inertia": Vector3(1, 0, 0), "custom_integrator": true}.merged(material({"bounce": 0.5})))
		probe(root, material({"bounce": 0.4}).merged({"name": "Shy", "collision_layer": 2}))
		if not is_jolt:
			probe(root, {"name": "Egg"}, SphereShape3D.new(), {"scale": Vector3(1, 2, 1)})
		make(PhysicalBone3D.new(), {"name": "Bone"}, root)
		make(HingeJoint3D.new(), {"name": "Loose"}, root)
		add_body(root, RigidBody3D.new(), null, {"name": "Skipped"}).add_to_group("physd_ignore")), 1)
	var wanted := [
		["Flat/Shape", "flat"], ["Empty/Shape", "no shape"], ["Ray/Shape", "capsule"], ["Ray", "up_direction"],
		["Sprite", "3D"], ["Syrup", "linear_damp_space_override"], ["Odd", "inertia"], ["Odd", "custom_integrator"],
		["Odd", "sum"], ["Odd", "mask"], ["Bone", "PhysicalBone3D"], ["Loose", "node_a"],
	]
	for note in wanted + ([] if is_jolt else [["Egg/Shape", "hull"]]):
		has_note(note[0], note[1])
	check(not "Skipped" in str(notes), "an ignored node has no note")


func test_a_sleeping_body_waits_to_be_hit():
	for planar in [false, true]:
		var up = Vector2(0, -100) if planar else Vector3.UP
		var across = Vector2(100, 0) if planar else Vector3.RIGHT
		var poses := await simulate(new_root(planar, func(root):
			ground(root)
			probe(root, {"position": up * 2 + across * 3, "sleeping": true})
			probe(root, {"position": up * 2, "sleeping": true})
			probe(root, {"position": up * 4})), 120)
		near(absf(poses.Probe1.origin.y), 2.0, 1e-5, "the one that is left alone")
		near(absf(poses.Probe2.origin.y), 0.25, 0.01, "the one that is hit")


func test_a_body_that_is_unfrozen_does_not_start_asleep():
	for planar in [false, true]:
		var root := new_root(planar, func(root): probe(root, {"freeze": true}))
		var world: PhysdWorld = make(PhysdWorld.new(), {"address": daemon.address, "autostart": false}, root)
		await world.start(true)
		for tick in 60:
			await get_tree().physics_frame
		root.get_child(0).freeze = false
		await world.sync()
		await world.step(60)
		await until(func(): return world.mirror.render_tick == 60, "the last tick is drawn")
		await frames(2)
		check(probe_poses(root).Probe0.origin.length() > 4, "it falls")
		root.free()
