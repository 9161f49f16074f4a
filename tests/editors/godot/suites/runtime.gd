extends "suite.gd"
## The node PhysdWorld in the demo project.

const Relay := preload("relay.gd")
const Code := PhysdResult.Code

var demo: Node
var world: PhysdWorld
## The signals so far, as text.
var heard: Array[String] = []
var failures: Array[PhysdResult] = []
var open_collisions := {}


func open_demo(name: String, properties := {}):
	demo = load("res://demo/%s.tscn" % name).instantiate()
	demo.process_mode = PROCESS_MODE_PAUSABLE
	world = demo.get_node("PhysdWorld")
	make(world, properties.merged({"address": daemon.address}))
	listen()
	add_child(demo)
	await until(func(): return world.is_running() or failures, "it has started")


func listen():
	heard.clear()
	failures.clear()
	world.call_failed.connect(failures.append)
	world.collision_started.connect(func(collision):
		check(not open_collisions.has(collision), "a collision starts once")
		open_collisions[collision] = true)
	world.collision_ended.connect(func(collision): check(open_collisions.erase(collision), "an end has a start"))
	for name in ["body_entered", "body_exited"]:
		world.connect(name, func(a, b): heard.append("%s %s %s" % [name, a.name if a else "", b.name if b else ""]))
	world.connection_lost.connect(func(_problem): heard.append("lost"))
	world.connection_restored.connect(func(): heard.append("restored"))
	world.stopped.connect(func(reason): heard.append("stopped %s" % Code.find_key(reason.code)))


func after_each():
	await super()
	equal(open_collisions.size(), 0, "the number of collisions that never ended")
	open_collisions.clear()


func hear(text: String):
	await until(func(): return text in heard, 'it signals "%s"' % text)


func check_transforms(count: int):
	await world.set_paused(true)
	await settle(world.mirror, world.get_world_name())
	var bodies := daemon.bodies(world.get_world_name())
	equal(bodies.size(), count, "the number of bodies")
	equal(open_collisions.size(), world.mirror.contacts.size(), "the number of open collisions")
	for name in bodies:
		var node := world.get_body_node(int(bodies[name].id))
		near(Space.pose_of(node), Daemon.pose(bodies[name]), 1e-3, name)


func play(name: String, count: int, far: Variant):
	await open_demo(name)
	equal(world.get_notes().size(), 0, "the number of notes")
	var top: Node = demo.get_node("Stack").get_child(-1)
	var start = top.global_position
	await hear("body_entered Goal Ball")
	check(demo.goals > 0, "the demo counts the goal")
	await until(func(): return top.global_position.distance_to(start) > far.length() / 10, "the stack falls")
	var pivot = demo.get_node("Hinge").global_position
	var extra: Node = top.duplicate()
	extra.name = "Extra"
	extra.position = far
	demo.add_child(extra)
	check((await world.apply_impulse(extra, far / 10)).ok, "a body that was just added takes commands")
	demo.get_node("Stack/Crate1").queue_free()
	demo.get_node("Ball").mass = 3
	check((await world.sync()).ok, "the edit is taken")
	await check_transforms(count)
	var arm: float = 280.0 if demo is Node2D else 2.6
	near(demo.get_node("Hammer").global_position.distance_to(pivot), arm, arm / 100, "the hammer's arm")
	var bodies := daemon.bodies(world.get_world_name())
	check(bodies.has("Extra") and not bodies.has("Stack/Crate1") and bodies.Ball.mass == 3, "the edits arrive")
	await world.teleport(demo.get_node("Ball"), far * 2)
	await world.step()
	await hear("body_exited Goal Ball")
	var world_name := world.get_world_name()
	equal(failures, [] as Array[PhysdResult])
	demo.free()
	await until(func(): return not daemon.has_world(world_name), "the world is deleted")


func test_demo_3d():
	await play("demo_3d", 17, Vector3(4, 4, 0))


func test_demo_2d():
	await play("demo_2d", 11, Vector2(300, -300))


func test_queries_and_errors():
	await open_demo("demo_3d")
	var ground := demo.get_node("Floor")
	var ray := await world.intersect_ray(Vector3(-6, 5, -3), Vector3(-6, -5, -3))
	equal(ray.value.collider, ground)
	near(ray.value.position, Vector3(-6, 0, -3), 1e-4)
	near(ray.value.normal, Vector3.UP, 1e-4)
	equal((await world.intersect_ray(Vector3(-6, 5, -3), Vector3(-6, -5, -3), 2)).value, {})
	equal((await world.intersect_ray(Vector3(-6, 5, -3), Vector3(-6, -5, -3), 1, [ground])).value, {})
	var found := await world.intersect_shape(SphereShape3D.new(), Transform3D(Basis(), Vector3(-6, 0.4, -3)))
	equal(found.value.hits.map(func(hit): return hit.collider), [ground])
	equal((await world.query({"ray_cast": {}})).code, Code.INVALID_ARGUMENT)
	equal((await world.apply_impulse(demo.get_node("Camera"), Vector3.UP)).code, Code.NOT_FOUND)
	demo.get_node("Ball").gravity_scale = INF
	check((await world.sync()).message.begins_with("Ball: gravity_scale"), failures[-1])
	demo.get_node("Ball").gravity_scale = 1
	check((await world.sync()).ok, "the mended scene is taken")
	equal(failures.size(), 3, "the number of failures")


func test_nodes_that_come_and_go_are_sent_without_a_sync():
	await open_demo("demo_3d")
	await world.set_paused(true)
	var ball := demo.get_node("Ball")
	var id := world.get_body_id(ball)
	demo.get_node("Hammer").mass = 99
	make(CollisionShape3D.new(), {"name": "Second", "shape": BoxShape3D.new()}, ball)
	demo.get_node("Ramp/Shape").free()
	ball.reparent(demo.get_node("Stack"))
	var debris: Node = add_body(demo, RigidBody3D.new(), SphereShape3D.new(), {"position": Vector3(-6, 1, 0), "collision_layer": 0})
	await world.step(60)
	await check_transforms(18)
	near(debris.position.y, 0.5, 0.01, "a body in no layer, on the floor")
	var bodies := daemon.bodies(world.get_world_name())
	equal([int(bodies["Stack/Ball"].id), bodies["Stack/Ball"].colliders.size()], [id, 2])
	check(not bodies.Ramp.has("colliders") and bodies.Hammer.mass == 12, "only what came and went is sent")
	var made := []
	world.body_added.connect(func(_id, node): made.append(node))
	await world.apply([{"add_body": {"colliders": [{"shape": {"sphere": {"radius": 1}}}]}}])
	await until(func(): return made.size() == 1 and made[0].get_child_count() == 1, "a body from a command gets a node")


func test_a_node_factory_and_an_interest():
	var factory := func(body): return add_body(null, RigidBody3D.new(), SphereShape3D.new()) if body.name == "Shot" else null
	await open_demo("demo_3d", {"node_factory": factory, "interest": {"bodies": [1, 2]}})
	await world.apply([{"add_body": {"id": 1, "name": "Shot", "gravity_scale": 0, "position": Vector3.ONE}}, {"add_body": {"id": 2, "name": "Hidden"}}])
	await until(func(): return world.mirror.bodies.size() == 2, "both are mirrored, and nothing else")
	await world.sync()
	await frames(20)
	equal(world.get_children().map(func(node): return str(node.name)), ["Shot"])
	near(world.get_node("Shot").position, Vector3.ONE, 1e-5, "the node, which Godot does not simulate")
	equal(daemon.bodies(world.get_world_name()).size(), 19, "the number of bodies")


func test_the_mouse_drags_with_a_spring_that_expires():
	await open_demo("demo_2d")
	var ball: Node2D = demo.get_node("Ball")
	await hear("body_entered Goal Ball")
	await world.set_paused(true)
	await settle(world.mirror, world.get_world_name())
	var at := get_viewport().get_final_transform() * ball.global_position
	Input.parse_input_event(make(InputEventMouseButton.new(), {"button_index": 1, "pressed": true, "position": at}))
	await until(func(): return demo.drag != null, "the click grabs the ball")
	demo.drag.target = Vector2(900, 100)
	world.set_paused(false)
	await until(func(): return ball.global_position.distance_to(Vector2(900, 100)) < 15, "the ball follows")
	# No frame runs meanwhile, as in a game that has hung.
	var has_spring := func(): return "six_axis" in daemon.physctl(["export", world.get_world_name()])
	var deadline := Time.get_ticks_msec() + PATIENCE_MSEC
	while has_spring.call() and Time.get_ticks_msec() < deadline:
		OS.delay_msec(300)
	check(not has_spring.call(), "the spring expires")
	Input.parse_input_event(make(InputEventMouseButton.new(), {"button_index": 1, "position": at}))
	await until(func(): return ball.global_position.y > 400, "the ball falls")


func test_the_mouse_drags_in_3d():
	await open_demo("demo_3d")
	await hear("body_entered Goal Ball")
	await check_transforms(17)
	var ball: Node3D = demo.get_node("Ball")
	var at: Vector2 = get_viewport().get_final_transform() * demo.get_node("Camera").unproject_position(ball.position)
	Input.parse_input_event(make(InputEventMouseButton.new(), {"button_index": 1, "pressed": true, "position": at}))
	await until(func(): return demo.drag != null, "the click grabs the ball")
	Input.parse_input_event(make(InputEventMouseMotion.new(), {"position": Vector2(at.x, 1)}))
	world.set_paused(false)
	await until(func(): return ball.position.y > 3, "the ball follows")
	Input.parse_input_event(make(InputEventMouseButton.new(), {"button_index": 1, "position": at}))
	await until(func(): return world.mirror.joints.size() == 1, "letting go removes the spring")


func test_kinematic_bodies_follow_their_nodes_and_the_tree_pauses():
	await open_demo("demo_3d")
	var lift: Node3D = add_body(demo, AnimatableBody3D.new(), box(Vector3(2, 0.2, 2)), {"position": Vector3(-5, 1, -2)})
	var rider: Node3D = add_body(demo, CharacterBody3D.new(), CapsuleShape3D.new(), {"position": Vector3(-5, 2.2, -2)})
	var hitbox: Node3D = add_body(rider, Area3D.new(), SphereShape3D.new(), {"position": Vector3(0, 2, 0)})
	add_body(demo, Area3D.new(), box(Vector3(3, 0.4, 3)), {"name": "Ceiling", "position": Vector3(-5, 5.5, -2)})
	hitbox.name = "Hitbox"
	await world.sync()
	create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS).tween_property(lift, "position:y", 2.0, 0.5)
	await until(func(): return absf(rider.position.y - 3.11) < 0.02, "the lift raises the character")
	await hear("body_entered Hitbox Ceiling")
	await world.move_character(rider, Vector3(0, 0, 3))
	await until(func(): return rider.position.y < 1.1, "it walks off")
	get_tree().paused = true
	await until(func(): return world.mirror.paused, "the world pauses with the tree")
	get_tree().paused = false
	await until(func(): return not world.mirror.paused, "it resumes")
	await check_transforms(21)
	near(hitbox.position, Vector3(0, 2, 0), 0)


func test_a_broken_stream_resumes_and_a_lost_batch_is_done_once():
	var relay: Relay = make(Relay.new(daemon.address), {}, self)
	await open_demo("demo_3d", {"address": relay.address})
	await world.set_paused(true)
	await world.teleport(demo.get_node("Ball"), Vector3(-6, 50, 0))
	await world.step()
	await check_transforms(17)
	heard.clear()
	relay.is_down = true
	relay.cut()
	await hear("lost")
	# The ball passes through the goal while nobody watches.
	var client := PhysdClient.new(daemon.address)
	for position in [Vector3(1.5, 0.7, 2.6), Vector3(-6, 50, 0)]:
		var teleport := {"id": world.get_body_id(demo.get_node("Ball")), "position": position}
		await client.request("ApplyCommands", {"world": world.get_world_name(), "commands": [{"teleport": teleport}]})
		await client.request("StepWorld", {"name": world.get_world_name()})
	relay.is_down = false
	await hear("body_exited Goal Ball")
	equal(heard.filter(func(text): return not "Crate" in text), ["lost", "restored", "body_entered Goal Ball", "body_exited Goal Ball"])
	relay.loses_next_answer = true
	var result := await world.apply([{"add_body": {"name": "Once"}}])
	check(result.ok and result.value.repeated, result)
	await check_transforms(18)


func test_a_restore_pairs_its_collisions():
	await open_demo("demo_3d")
	await hear("body_entered Goal Ball")
	await world.set_paused(true)
	var epoch := world.mirror.epoch
	await world.client.request("RestoreWorld", {"world": world.get_world_name(), "start": true})
	await hear("body_exited Goal Ball")
	check(world.is_running() and world.mirror.epoch != epoch, "it goes on in the new epoch")
	await check_transforms(17)
	near(demo.get_node("Ball").position, Vector3(-3, 2, 2.6), 1e-4)
	var name := world.get_world_name()
	world.stop()
	await until(func(): return not daemon.has_world(name), "the world is deleted")
	await until(func(): return demo.get_node("Ball").position.y < 1.9, "Godot's physics takes over")


func test_a_daemon_that_dies():
	await open_demo("demo_3d")
	await until(func(): return open_collisions.size() > 0, "something touches")
	daemon.kill()
	await hear("lost")
	equal((await world.apply_impulse(demo.get_node("Ball"), Vector3.UP)).code, Code.UNAVAILABLE)
	await until(func(): return world.mirror.render_tick == world.mirror.tick, "the last frame is drawn")
	var place: Vector3 = demo.get_node("Hammer").position
	daemon.start()
	await hear("stopped NOT_FOUND")
	equal(open_collisions.size(), 0, "the number of open collisions")
	await frames(10)
	near(demo.get_node("Hammer").position, place, 1e-4, "the hammer")
	equal((await world.step()).code, Code.FAILED_PRECONDITION)
	check((await world.start()).ok, "it starts again")
	await check_transforms(17)


func test_a_daemon_that_hangs():
	await open_demo("demo_3d")
	daemon.send_signal("STOP")
	await until(func(): return "lost" in heard, "the silence is noticed")
	daemon.send_signal("CONT")
	await until(func(): return "restored" in heard, "the stream resumes")
	await check_transforms(17)


func test_the_examples_of_the_manual():
	var page := FileAccess.get_file_as_string(OS.get_environment("REPOSITORY") + "/docs/editors/godot.md")
	var blocks := Array(page.split("```gdscript\n")).slice(1).map(func(text): return text.get_slice("```", 0))
	var script := GDScript.new()
	script.source_code = "extends Node3D\nvar printed := []\n" + blocks[0].replace("print(", "printed.append(")
	script.source_code += "func more():\n" + blocks[1].indent("\t")
	equal(script.reload(), OK)
	demo = load("res://demo/demo_3d.tscn").instantiate()
	demo.set_script(script)
	world = make(demo.get_node("PhysdWorld"), {"address": daemon.address})
	listen()
	add_child(demo)
	await until(func(): return demo.get_node("Ball").position.y > 2.2, "the impulse from _ready() lifts the ball")
	await until(func(): return demo.printed == ["Goal!"], "it scores")
	await demo.more()
	check("checkpoint" in daemon.physctl(["get", world.get_world_name(), "--json"]), "the world has its save")
	await check_transforms(18)


func test_no_daemon_and_a_stop_while_starting():
	daemon.kill()
	await open_demo("demo_3d")
	check("No daemon answers at " + daemon.address in demo.get_node("Hud/Status").text, failures)
	daemon.start()
	world.world_name = "brief"
	for wait in 8:
		world.start()
		await frames(wait)
		world.stop()
		world.world_name += "x"
	await frames(30)
	await until(func(): return not "brief" in daemon.physctl(["list"]), "no world is left")


func test_freeing_the_node_while_it_starts():
	for wait in 12:
		demo = load("res://demo/demo_2d.tscn").instantiate()
		make(demo.get_node("PhysdWorld"), {"address": daemon.address, "world_name": "brief%d" % wait, "lease_seconds": 9000})
		add_child(demo)
		await frames(wait)
		demo.free()
	await frames(30)
	await until(func(): return not "brief" in daemon.physctl(["list"]), "no world is left")


func test_freeing_the_node_answers_its_calls():
	await open_demo("demo_2d")
	var ball := demo.get_node("Ball")
	var drag := PhysdDrag.new(world, world.get_body_id(ball), ball.position)
	await frames(10)
	var answers := []
	var ask := func(method, arguments): answers.append((await world.callv(method, arguments)).code)
	ask.call("apply_impulse", [ball, Vector2.UP])
	ask.call("intersect_ray", [Vector2.ZERO, Vector2.ONE])
	ask.call("sync", [])
	await frames(1)
	ask.call("step", [])
	demo.free()
	await until(func(): return answers.size() == 4, "each call is answered")
	equal(drag.get_reference_count(), 1, "the number of references to the drag")


func test_the_lease_is_renewed_and_ends_a_world_that_is_left():
	await open_demo("demo_2d", {"lease_seconds": 3.0})
	await until(func(): return world.mirror.tick > 4 * 60 or not world.is_running(), "the lease has passed")
	check(world.is_running(), "the world outlives one lease")
	var deadline := Time.get_ticks_msec() + PATIENCE_MSEC
	while daemon.has_world(world.get_world_name()) and Time.get_ticks_msec() < deadline:
		OS.delay_msec(500)
	await hear("stopped NOT_FOUND")


func test_quitting_deletes_the_world():
	var output := []
	var flags := ["--headless", "--path", ProjectSettings.globalize_path("res://"), "--script", "res://tests/quitter.gd"]
	equal(OS.execute(OS.get_environment("GODOT"), flags + ["--", daemon.address], output, true), 0)
	check("playing" in output[0] and not "ERROR" in output[0] and not "WARNING" in output[0], output[0])
	await until(func(): return not daemon.has_world("quitter"), "the world is deleted")


func test_joining_moves_nodes_by_name_and_draws_the_rest():
	var client := PhysdClient.new(daemon.address)
	for name in ["demo_3d", "demo_2d"]:
		var level: Node = load("res://demo/%s.tscn" % name).instantiate()
		level.get_node("PhysdWorld").autostart = false
		add_child(level)
		var scene := PhysdSceneReader.new().read(level).to_scene()
		level.free()
		var count: int = scene.bodies.size()
		var colliders := shapes_to_draw(name == "demo_2d").map(func(shape): return {"shape": shape})
		scene.bodies.append({"id": 1, "name": "..", "type": "BODY_TYPE_STATIC", "disabled": true, "colliders": colliders})
		var created := await client.request("CreateWorld", {"name": name, "scene": scene})
		check(created.ok, created)
		await open_demo(name, {"mode": PhysdWorld.Mode.JOIN, "world_name": name})
		await hear("body_entered Goal Ball")
		await check_transforms(count + 1)
		var view := world.get_body_node(1)
		equal(view.get_parent(), world)
		equal(view.get_child_count(), colliders.size())
		for child in view.get_children():
			check(child.mesh.get_surface_count() > 0 if child is Node3D else child.get("polygon") or child.points, child)
		await world.apply([{"remove_body": {"id": 1}}])
		await until(func(): return world.get_child_count() == 0, "the view is freed")
		demo.free()
		await frames(5)
		check(daemon.has_world(name), "a world that was joined stays")


func shapes_to_draw(planar: bool) -> Array:
	var corners := [Vector3.ZERO, Vector3.RIGHT, Vector3.UP, Vector3.ONE]
	var round := {"radius": 1, "half_height": 1}
	var shapes := [{"sphere": {"radius": 1}}, {"box": {"half_extents": Vector3.ONE}}, {"capsule": round}, {"plane": {}}]
	shapes.append({"convex_hull": {"points": corners}})
	if planar:
		return shapes + [{"polyline": {"points": corners}}]
	return shapes + [
		{"cylinder": round}, {"cone": round}, {"tapered_capsule": {"top_radius": 1, "half_height": 2}},
		{"triangle_mesh": {"vertices": corners, "indices": [0, 1, 2]}},
		{"height_field": {"columns": 2, "rows": 2, "heights": [0, 0, 0, 1]}},
	]
