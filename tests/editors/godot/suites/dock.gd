@tool
extends "editor_suite.gd"
## The dock, in an editor with no screen.

const Levels := preload("levels.gd")


func save() -> String:
	EditorInterface.save_scene_as(root.scene_file_path, false)
	return FileAccess.get_file_as_string(root.scene_file_path)


func check_transforms(count: int):
	var compared := 0
	var bodies := daemon.bodies(world_name())
	for name in bodies:
		var body := root.get_node(name)
		if body is RigidBody3D or body is RigidBody2D:
			var drawn: Node = body if body is Node2D else body.get_node("Mesh")
			near(Space.to_3d(dock.preview.painter.shown[drawn]), Daemon.pose(bodies[name]), 1e-3, name)
			compared += 1
	equal(compared, count, "the number of rigid bodies")


func preview_and_edit(name: String, count: int, away: Variant):
	await open_scene(name)
	var planar := root is Node2D
	var original := save()
	var crate := root.get_node("Stack/Crate2")
	var ball := root.get_node("Ball")
	await play()
	equal(dock.notes.get_root() == null or dock.notes.get_root().get_child_count() == 0, true, "having no notes")
	await until(func(): return has_logged("Ball entered Goal"), "the ball reaches the goal")
	check(save() == original, "saving stores no previewed pose")
	var world := world_name()
	edit(crate, "position", away)
	edit(crate, "gravity_scale", 0.0)
	edit(ball, "center_of_mass_mode", 1)
	edit(ball, "center_of_mass", away / 100)
	edit(ball, "collision_layer", 5)
	edit(ball.physics_material_override, "friction", 0.25)
	edit(root.get_node("Hammer/Shape").shape, "radius", 30.0 if planar else 0.25)
	edit(root.get_node("Hinge"), "motor_enabled" if planar else "motor/enable", true)
	edit(root.get_node("Stack/Crate3"), "freeze", true)
	edit(root.get_node("Goal"), "position", away * 2)
	delete(root.get_node("Stack/Crate1"))
	await edits_arrive()
	await until(func(): return has_logged("Ball left Goal"), "the goal leaves the ball")
	edit(root.get_node("Stack/Crate3"), "freeze", false)
	await edits_arrive()
	await pause()
	equal(world_name(), world, "the world")
	check_transforms(count - 1)
	var bodies := daemon.bodies(world)
	near(Daemon.pose(bodies["Stack/Crate2"]).origin, Space.pose_of(crate).origin, away.length() / 20, "the moved crate")
	check(Daemon.pose(bodies.Ball).origin.distance_to(Space.pose_of(ball).origin) > away.length() / 4, "the ball stays where it rolled")
	near(Daemon.vector(bodies.Ball.center_of_mass), Space.to_vector3(away / 100), 1e-5)
	equal([bodies.Ball.colliders[0].friction, bodies.Ball.colliders[0].filter.layers], [0.25, 5.0])
	var exported: Dictionary = JSON.parse_string(daemon.physctl(["export", world]))
	equal(exported.shapes[bodies.Hammer.colliders[0].shape_name].sphere.radius, 30.0 if planar else 0.25)
	check(exported.joints[0].revolute.has("motor"), "the hinge has its motor")
	var edited := save()
	check("gravity_scale = 0.0" in edited and not "Crate1\"" in edited, "saving keeps the edits")
	undo_all()
	await edits_arrive()
	check(save() == original, "undoing gives the scene as it was")
	var tick := dock.preview.session.mirror.tick
	dock.step_button.pressed.emit()
	await until(func(): return dock.preview.session.mirror.tick == tick + 1, "it takes a step")
	await pause()
	check_transforms(count)
	check(not daemon.bodies(world).Ball.has("center_of_mass"), "the undone centre of mass is gone")
	dock.play_button.pressed.emit()
	check(dock.preview.painter.shown.is_empty() and save() == original, "stopping leaves the scene as it was")
	await until(func(): return not daemon.has_world(world), "the world is deleted")


func test_3d():
	await preview_and_edit("demo_3d", 12, Vector3(4, 5, 0))


func test_2d():
	await preview_and_edit("demo_2d", 7, Vector2(200, -550))


func test_switching_and_closing_a_scene():
	await open_scene("demo_3d")
	var path := root.scene_file_path
	await play()
	var world := world_name()
	edit(root.get_node("Ball"), "position", Vector3(1, 2, 3))
	await edits_arrive()
	await open_scene("demo_2d")
	check(not dock.preview.is_active(), "switching stops the preview")
	await until(func(): return not daemon.has_world(world), "the world is deleted")
	await play()
	world = world_name()
	EditorInterface.close_scene()
	await until(func(): return not daemon.has_world(world), "closing deletes the world")
	await switch_to(path)
	equal(root.get_node("Ball").position, Vector3(1, 2, 3), "the edit")
	equal(root.get_node("Hammer").position, Vector3(-3.6, 3.6, 0), "the hammer")


func test_a_daemon_that_dies_or_is_not_there_yet():
	await open_scene("demo_3d")
	daemon.kill()
	press_play()
	await until(func(): return "No daemon answers at " + daemon.address in dock.problem.text, "the dock says why")
	daemon.start()
	await until(func(): return dock.status.text.begins_with("Running") and not dock.problem.visible, "it runs")
	daemon.kill()
	await until(func(): return dock.problem.visible and dock.status.text == "Trying again...", "the dock says so")
	edit(root.get_node("Ball"), "mass", 7.0)
	daemon.start()
	await until(func(): return dock.status.text.begins_with("Running") and not dock.problem.visible, "it runs again")
	equal(daemon.bodies(world_name()).Ball.mass, 7.0, "an edit from the gap")
	for command in [["delete"], ["restore", "--start"]]:
		var session := dock.preview.session
		daemon.physctl([command[0], world_name()] + command.slice(1))
		await until(func(): return dock.preview.session != session and dock.preview.is_live(), "the world is made again")


func test_the_token():
	await open_scene("demo_3d")
	daemon.kill()
	daemon.start(["--token=0123456789abcdef"])
	press_play()
	await until(func(): return "token" in dock.problem.text and not dock.preview.is_active(), "it asks for a token")
	dock.token.text = "0123456789abcdef"
	await play()
	save()
	var folders := [ProjectSettings.globalize_path("res://"), OS.get_config_dir()]
	equal(OS.execute("grep", ["-rq", "--exclude-dir=tests", dock.token.text] + folders), 1, "the search for the token on disk")


func test_notes_and_refusals_name_their_nodes():
	await open_scene("demo_3d")
	await play()
	edit(root.get_node("Hinge"), "angular_limit/bias", 0.5)
	edit(root.get_node("Ball/Shape"), "scale", Vector3(1, 2, 1))
	await edits_arrive()
	var rows := dock.notes.get_root().get_children()
	equal(rows.map(func(row): return row.get_text(0)), ["Hinge", "Ball/Shape"])
	rows[1].get_child(0).select(0)
	equal(EditorInterface.get_selection().get_selected_nodes(), [root.get_node("Ball/Shape")] as Array[Node])
	edit(root.get_node("Floor/Shape").shape, "size", Vector3(1e9, 1, 1))
	await until(func(): return dock.problem.text.begins_with("Floor/Shape: "), "the refusal names the node")
	dock.restart_button.pressed.emit()
	await until(func(): return dock.status.text == "Trying again...", "a world cannot be made")
	check(dock.problem.text.begins_with("Floor/Shape: "), dock.problem.text)
	undo_all()
	await until(func(): return dock.preview.is_live() and not dock.problem.visible, "the error goes when it is mended")
	equal(dock.notes.get_root().get_child_count(), 0, "the number of notes")


func test_polygons_disabled_nodes_and_bodies_with_no_mesh():
	await open_scene("demo_3d")
	await play()
	var bare: Node = make(RigidBody3D.new(), {"name": "Bare", "position": Vector3(5, 2, -3)}, root)
	var outline := PackedVector2Array([Vector2.ZERO, Vector2.RIGHT, Vector2.ONE])
	make(CollisionPolygon3D.new(), {"polygon": outline}, bare)
	edit(root.get_node("Ball"), "process_mode", PROCESS_MODE_DISABLED)
	edit(root.get_node("Ramp/Shape"), "disabled", true)
	await edits_arrive()
	await pause()
	var bodies := daemon.bodies(world_name())
	check(bodies.Ball.disabled and not bodies.Hammer.get("disabled") and not bodies.Ramp.has("colliders"), bodies)
	near(dock.preview.painter.get_child(-1).transform, Daemon.pose(bodies.Bare), 1e-3, "the view of a body with no mesh")


func test_painting_a_tile_map_and_a_grid_map():
	await open_scene("demo_2d")
	await play()
	var tiles: TileMapLayer = root.get_node("Tiles")
	var height_of := func(name): return Daemon.pose(daemon.bodies(world_name())[name]).origin.y
	await until(func(): return has_logged("Ball entered Goal"), "the ball rolls over the tiles")
	Levels.erase(tiles, Rect2i(1, 15, 29, 2))
	await until(func(): return height_of.call("Stack/Crate1") > 900, "the crates fall where the floor is erased")
	await open_scene("demo_3d")
	await play()
	var grid: GridMap = make(GridMap.new(), {"mesh_library": Levels.mesh_library(), "position": Vector3(0, 20, 0)}, root)
	await edits_arrive()
	Levels.paint(grid, Rect2i(-1, -1, 2, 2), Levels.Item.CUBE)
	add_body(root, RigidBody3D.new(), box(Vector3.ONE), {"name": "Load", "position": Vector3(0, 21, 0)})
	await edits_arrive()
	await until(func(): return absf(height_of.call("Load") - 20.5) < 0.01, "a box rests on the painted cells")
	equal(dock.preview.notes.size(), 0, "the number of notes")


func test_a_crossing_is_logged_once_for_each_pair_of_bodies():
	await open_scene("demo_3d")
	var gate: Node = add_body(root, Area3D.new(), box(Vector3.ONE * 2), {"name": "Gate", "position": Vector3(0, 30, 0)})
	var faller: Node = add_body(root, RigidBody3D.new(), box(Vector3.ONE), {"name": "Faller", "position": Vector3(0, 34, 0)})
	for body in [gate, faller]:
		make(CollisionShape3D.new(), {"shape": box(Vector3.ONE), "position": Vector3(0, 0.8, 0)}, body)
	await play()
	await until(func(): return Daemon.pose(daemon.bodies(world_name()).Faller).origin.y < 25, "the body has passed")
	await pause()
	var rows := range(dock.area_log.item_count).map(func(row): return dock.area_log.get_item_text(row).get_slice(": ", 1))
	equal(rows.filter(func(row): return "Gate" in row), ["Faller left Gate", "Faller entered Gate"])


func test_disabling_the_plugin():
	await open_scene("demo_2d")
	await play()
	var world := world_name()
	EditorInterface.set_plugin_enabled("physd", false)
	await until(func(): return not daemon.has_world(world), "the world is deleted")
	EditorInterface.set_plugin_enabled("physd", true)
	find_dock()
	await play()
