extends "comparing_suite.gd"
## What the scenes and scripts of ordinary games do to a PhysdWorld.

var level: Node
var world: PhysdWorld
var failures: Array[PhysdResult] = []


func add_world(parent: Node, properties := {}):
	failures.clear()
	world = make(PhysdWorld.new(), properties.merged({"address": daemon.address, "name": "World"}))
	world.call_failed.connect(failures.append)
	parent.add_child(world)


func open_level(planar: bool):
	level = new_root(planar, ground)
	add_world(level)


func after_each():
	equal(failures, [] as Array[PhysdResult], "the failures")
	await super()


func pack(node: Node) -> PackedScene:
	for child in node.find_children("*", "", true, false):
		child.owner = node
	var scene := PackedScene.new()
	scene.pack(node)
	node.free()
	return scene


func run_for(ticks: int):
	await world.sync()
	var end := world.mirror.tick + ticks
	await until(func(): return world.mirror.render_tick >= end, "the steps are drawn")


func pose_in_daemon(node: Node) -> Transform3D:
	return Daemon.pose(daemon.bodies(world.get_world_name())[str(level.get_path_to(node))])


func test_instances_under_scaled_and_mirrored_parents():
	for planar in [true, false]:
		var one = Vector2.ONE if planar else Vector3.ONE
		var right = Vector2(100, 0) if planar else Vector3.RIGHT
		var up = Vector2(0, -100) if planar else Vector3.UP
		var prop: Node = Node2D.new() if planar else Node3D.new()
		var size = (right + up).abs() / 2 if planar else CUBE
		add_body(prop, StaticBody2D.new() if planar else StaticBody3D.new(), box(size), {"name": "Post"}, {"position": right + up})
		probe(prop, {"name": "Crate", "position": right + up * 2})
		probe(prop, {"name": "Bob", "position": up * 3}, CircleShape2D.new() if planar else SphereShape3D.new())
		make(PinJoint2D.new() if planar else PinJoint3D.new(), {"position": up * 4, "node_a": NodePath("../Post"), "node_b": NodePath("../Bob")}, prop)
		var scene := pack(prop)
		open_level(planar)
		var props := []
		for scale in [one, one * 2, one * 0.5, one - 2 * right.normalized(), (one - 2 * right.normalized()) * 1.5]:
			var holder: Node = make(Node2D.new() if planar else Node3D.new(), {"scale": scale, "position": right * 8 * props.size()}, level)
			props.append(make(scene.instantiate(), {}, holder))
		await run_for(90)
		for instance in props:
			near(instance.get_node("Crate").position, right + up * 1.5, 0.03 * up.length(), "a crate on its post")
			near(instance.get_node("Crate").scale, one, 1e-3, "its scale")
			near(instance.get_node("Bob").position, up * 3, 0.03 * up.length(), "a bob on its pin")
		equal(world.get_notes(), [] as Array[Dictionary])
		level.free()


func test_a_script_turns_and_flips_its_character():
	open_level(false)
	var player: Node3D = add_body(level, CharacterBody3D.new(), box(Vector3(2, 1, 0.5)), {"name": "Player", "position": Vector3(0, 0.6, 0)})
	await run_for(5)
	player.rotate_y(1)
	await world.move_character(player, Vector3(1, 0, 0))
	await run_for(30)
	near(player.rotation, Vector3(0, 1, 0), 1e-4, "the node's turn")
	near(pose_in_daemon(player).basis.get_euler(), Vector3(0, 1, 0), 1e-3, "the body's turn")
	check(player.position.x > 0.4, "it walks")
	await world.teleport(player, Transform3D(Basis(Vector3.UP, -0.5), Vector3(-9, 0.6, 0)))
	await run_for(5)
	near(player.rotation, Vector3(0, -0.5, 0), 1e-4, "its turn after a teleport")
	level.free()
	open_level(true)
	var hero: Node2D = add_body(level, CharacterBody2D.new(), box(SQUARE), {"name": "Hero", "position": Vector2(0, -2)}, {"position": Vector2(0, -25)})
	var sword: Node2D = add_body(hero, Area2D.new(), box(SQUARE / 5), {"name": "Sword", "position": Vector2(60, -25)})
	await run_for(5)
	hero.scale.x = -1
	await world.move_character(hero, Vector2.ZERO)
	await run_for(30)
	near(hero.transform.x, Vector2.LEFT, 1e-4, "the flipped node's x axis")
	near(hero.position, Vector2.ZERO, 1.5, "its place")
	near(pose_in_daemon(sword).origin, Vector3(-60, -25, 0), 1.5, "the sword")


func test_a_script_places_a_body_by_its_node():
	for planar in [true, false]:
		open_level(planar)
		var far = Vector2(700, -26) if planar else Vector3(7, 0.26, 0)
		var unit := 100.0 if planar else 1.0
		var crate: Node = probe(level, {"position": far / 2})
		var player: Node = add_body(level, CharacterBody2D.new() if planar else CharacterBody3D.new(), crate.get_child(0).shape, {"name": "Player", "position": far})
		await run_for(30)
		# The crate is used again, as in a pool, and the player respawns.
		level.remove_child(crate)
		level.add_child(crate)
		crate.position.x = -3 * unit
		player.global_position.x = -9 * unit
		var end := world.mirror.tick + 30
		var strayed := 0.0
		while world.mirror.tick < end:
			await frames(1)
			strayed = maxf(strayed, absf(crate.position.x + 3 * unit) + absf(player.position.x + 9 * unit))
		near(strayed, 0.0, 0.01 * unit, "how far the nodes were drawn from their new places")
		near(pose_in_daemon(crate).origin.x, -3 * unit, 0.01 * unit, "the crate")
		near(pose_in_daemon(player).origin.x, -9 * unit, 0.01 * unit, "the player")
		await world.set_velocity(crate, far)
		await until(func(): return crate.position.x > -2 * unit, "the crate moves on")
		level.free()


func test_bodies_that_come_and_go_leave_nothing_behind():
	open_level(true)
	await run_for(1)
	var counts := []
	for round in 3:
		for index in 60:
			var shot: Node = probe(level, {"position": Vector2(60 * index, -26)}, box(SQUARE + Vector2(index, round) / 10))
			await frames(index % 3)
			shot.queue_free()
		await frames(2)
		var end := world.mirror.tick + 10
		await until(func(): return world.mirror.tick > end and world.mirror.bodies.size() == 1, "all are gone")
		await world.set_paused(true)
		await settle(world.mirror, world.get_world_name())
		counts.append(Performance.get_monitor(Performance.OBJECT_COUNT))
		await world.set_paused(false)
	check(counts[2] - counts[0] < 20, "the number of objects grows: %s" % [counts])
	equal(world.mirror.shapes.size(), 1, "the number of shapes")


func test_a_scene_with_a_named_world_is_reloaded():
	var template := Node2D.new()
	probe(template)
	make(PhysdWorld.new(), {"address": daemon.address, "world_name": "match", "name": "World"}, template)
	var scene := pack(template)
	# The daemon is held up, as by a slow network, while the scene is loaded three times.
	for round in 3:
		daemon.send_signal("STOP")
		for attempt in 3:
			if is_instance_valid(level):
				level.free()
			level = scene.instantiate()
			world = level.get_node("World")
			world.call_failed.connect(failures.append)
			add_child(level)
			await frames(5)
		daemon.send_signal("CONT")
		check((await world.sync()).ok, "the last one runs")
		await frames(1)


func test_a_world_that_outlives_its_scenes():
	add_world(get_tree().root)
	await until(world.is_running, "it starts with no scene")
	for planar in [true, true, false]:
		var template: Node = Node2D.new() if planar else Node3D.new()
		probe(template, {"name": "Crate", "gravity_scale": 0})
		get_tree().change_scene_to_packed(pack(template))
		await get_tree().scene_changed
		var crate := get_tree().current_scene.get_node("Crate")
		check((await world.set_velocity(crate, Vector3(90, 0, 0))).ok, "the new scene's body takes commands")
		await until(func(): return crate.position.x > 9 or failures, "it moves")
		equal([world.mirror.bodies.size(), world.mirror.settings.planar], [1, planar])
	world.free()
	get_tree().unload_current_scene()


func test_long_and_foreign_names_are_built_and_joined():
	var build := func(root):
		root.name = "Уровень 1"
		for name in ["箱 é😀", "A", "B"]:
			probe(make(Node3D.new(), {"name": name}, root), {"name": "Crate" if name.length() > 1 else "箱".repeat(200), "position": Vector3(root.get_child_count(), 0, 0)})
	level = new_root(false, build)
	add_world(level)
	await run_for(20)
	await world.set_paused(true)
	equal(daemon.bodies(world.get_world_name()).size(), 3, "the number of different names")
	var builder := world
	var copy := new_root(false, build)
	add_world(copy, {"mode": PhysdWorld.Mode.JOIN, "world_name": builder.get_world_name()})
	await until(world.is_running, "it has joined")
	await settle(builder.mirror, builder.get_world_name())
	for node in level.find_children("*", "RigidBody3D", true, false):
		equal(world.get_body_node(builder.get_body_id(node)), copy.get_node(level.get_path_to(node)))
	copy.free()
