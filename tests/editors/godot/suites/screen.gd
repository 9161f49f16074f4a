@tool
extends "editor_suite.gd"
## Asks the renderer where the editor really draws things, under Xvfb.


func step_to(tick: int):
	press_play()
	dock.pause_button.button_pressed = true
	await until(dock.preview.is_live, "the preview is shown")
	daemon.physctl(["step", world_name(), "--ticks=%d" % tick])
	await pause()


func is_drawn_at(mesh: MeshInstance3D, point: Vector3) -> bool:
	var region := AABB(point, Vector3.ONE / 100)
	return mesh.get_instance_id() in RenderingServer.instances_cull_aabb(region, mesh.get_world_3d().scenario)


func is_red_at(point: Vector2) -> bool:
	var viewport := EditorInterface.get_editor_viewport_2d()
	var color := viewport.get_texture().get_image().get_pixelv(viewport.global_canvas_transform * point)
	return color.r > color.g + 0.03


func test_3d():
	EditorInterface.close_scene()
	await open_scene("demo_3d")
	EditorInterface.set_main_screen_editor("3D")
	var path := root.scene_file_path
	var mesh: MeshInstance3D = root.get_node("Ball/Mesh")
	await step_to(160)
	var place := Daemon.pose(daemon.bodies(world_name()).Ball).origin
	check(is_drawn_at(mesh, place) and not is_drawn_at(mesh, mesh.global_position), "the ball is drawn where the daemon has it")
	if OS.get_environment("PICTURE"):
		await save_picture(OS.get_environment("PICTURE"))
	EditorInterface.save_scene()
	await frames(2)
	check("-3, 2, 2.6)" in FileAccess.get_file_as_string(path), "saving stores the ball's own place")
	check(is_drawn_at(mesh, place), "the preview goes on after saving")
	await open_scene("demo_2d")
	await switch_to(path)
	check(is_drawn_at(mesh, mesh.global_position), "after switching away and back, the ball is drawn at its node")
	await step_to(160)
	dock.play_button.pressed.emit()
	check(is_drawn_at(mesh, mesh.global_position), "after stopping, the ball is drawn at its node")


func test_2d():
	await open_scene("demo_2d")
	EditorInterface.set_main_screen_editor("2D")
	var ball: Node2D = root.get_node("Ball")
	# The ball falls within the editor's first view, and its shape's outline would tint it.
	ball.position = Vector2(250, 60)
	ball.get_node("Shape").hide()
	await step_to(30)
	var place := Space.to_2d(Daemon.pose(daemon.bodies(world_name()).Ball)).origin
	check(is_red_at(place) and not is_red_at(ball.position), "the ball is drawn where the daemon has it")
	dock.play_button.pressed.emit()
	await until(func(): return is_red_at(ball.position) and not is_red_at(place), "the ball is drawn at its node")


func save_picture(path: String):
	edit(root.get_node("Hinge"), "angular_limit/softness", 0.5)
	dock.get_parent().make_visible()
	EditorInterface.get_file_system_dock().navigate_to_path("res://addons/physd/")
	var camera := EditorInterface.get_editor_viewport_3d().get_camera_3d()
	camera.look_at_from_position(Vector3(-0.6, 3.4, 6.4), Vector3(0, 1.1, 0))
	await edits_arrive()
	await frames(4)
	get_viewport().get_texture().get_image().save_png(path)
