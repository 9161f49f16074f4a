extends "suite.gd"
## Runs each scene in Godot's own physics and in the daemon, and compares where its bodies end.

const CUBE := Vector3(0.5, 0.5, 0.5)
const SQUARE := Vector2(50, 50)

var is_jolt: bool = ProjectSettings.get_setting("physics/3d/physics_engine") == "Jolt Physics"
var notes: Array[Dictionary]


## `build` adds bodies to a root. Those whose names start with "Probe" are compared, in metres, and
## by the tips of their axes unless `places_only`.
func compare(what: String, planar: bool, ticks: int, tolerance: float, build: Callable, places_only := false):
	var in_godot := new_root(planar, build)
	await get_tree().physics_frame
	for tick in ticks:
		await get_tree().physics_frame
	var wanted := probe_poses(in_godot)
	in_godot.free()
	var poses := await simulate(new_root(planar, build), ticks)
	check(wanted.size() > 0, "there is something to compare")
	for name in poses:
		if places_only:
			near(poses[name].origin, wanted[name].origin, tolerance, what + " " + name)
		else:
			near(poses[name], wanted[name], tolerance, what + " " + name)


func new_root(planar: bool, build: Callable) -> Node:
	var root: Node = Node2D.new() if planar else Node3D.new()
	build.call(root)
	add_child(root)
	return root


func simulate(root: Node, ticks: int) -> Dictionary:
	var world: PhysdWorld = make(PhysdWorld.new(), {"address": daemon.address, "autostart": false}, root)
	var result := await world.start(true)
	check(result.ok, result)
	notes = world.get_notes()
	await world.step(ticks)
	await until(func(): return world.mirror.render_tick == ticks or not result.ok, "the last tick is drawn")
	await frames(2)
	var poses := probe_poses(root)
	root.free()
	return poses


func probe_poses(root: Node) -> Dictionary:
	var poses := {}
	for node in root.find_children("Probe*", "", true, false):
		poses[str(node.name)] = Space.global_of(node)
		poses[str(node.name)].origin /= 100 if root is Node2D else 1
	return poses


func probe(root: Node, properties := {}, shape: Resource = null, shape_properties := {}):
	var body: Node = RigidBody2D.new() if root is Node2D else RigidBody3D.new()
	shape = shape if shape else box(SQUARE if root is Node2D else CUBE)
	return add_body(root, body, shape, properties.merged({"name": "Probe%d" % root.get_child_count()}), shape_properties)


func ground(root: Node, properties := {}):
	if root is Node2D:
		return add_body(root, StaticBody2D.new(), box(Vector2(9000, 100)), properties.merged({"position": Vector2(0, 50)}))
	return add_body(root, StaticBody3D.new(), box(Vector3(90, 1, 90)), properties.merged({"position": Vector3(0, -0.5, 0)}))


func material(properties: Dictionary) -> Dictionary:
	return {"physics_material_override": make(PhysicsMaterial.new(), properties)}


func has_note(path: String, word: String):
	check(notes.any(func(note): return note.path == path and word in note.text), "%s has no note of %s in %s" % [path, word, notes])
