@tool
extends Node
## Runs each method whose name starts with test_, with a daemon of its own.

const Daemon := preload("daemon.gd")
const Space := preload("res://addons/physd/scene/space.gd")
const PATIENCE_MSEC := 60_000

var daemon: Daemon
var plugin: Node

var _test: String
var _test_deadline := INF


func _ready():
	process_mode = PROCESS_MODE_ALWAYS
	await frames(2)
	await before_all()
	var only := OS.get_environment("ONLY")
	for method in get_method_list():
		if method.name.begins_with("test_") and (only.is_empty() or only in method.name):
			_test = method.name
			_test_deadline = Time.get_ticks_msec() + 3 * PATIENCE_MSEC
			print("  ", _test)
			daemon = Daemon.new().start()
			await call(_test)
			await after_each()
			daemon.kill()
	print("finished")
	get_tree().quit()


func _process(_delta):
	if not check(Time.get_ticks_msec() < _test_deadline, "it never ended"):
		get_tree().quit(1)


func before_all():
	pass


func after_each():
	for child in get_children():
		child.free()
	await frames(2)


func check(condition: bool, what: Variant) -> bool:
	if not condition:
		print("FAIL %s: %s" % [_test, what])
	return condition


func equal(value: Variant, wanted: Variant, what := ""):
	check(typeof(value) == typeof(wanted) and value == wanted, "%s is %s, not %s" % [what, value, wanted])


func near(value: Variant, wanted: Variant, tolerance: float, what := ""):
	var error: float
	if value is Transform3D:
		error = value.origin.distance_to(wanted.origin)
		for axis in 3:
			error = maxf(error, value.basis[axis].distance_to(wanted.basis[axis]))
	else:
		error = absf(value - wanted) if value is float else value.distance_to(wanted)
	check(error <= tolerance, "%s is %s, not %s" % [what, value, wanted])


func until(condition: Callable, what: String) -> bool:
	var deadline := Time.get_ticks_msec() + PATIENCE_MSEC
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	return check(condition.call(), "it never came true that " + what)


func frames(count: int):
	for frame in count:
		await get_tree().process_frame


## Waits until a mirror has the present of a paused world.
func catch_up(mirror: PhysdMirror, world: String):
	await until(func(): return mirror.paused, "the world is paused")
	var status: Dictionary = JSON.parse_string(daemon.physctl(["get", world, "--json"]))
	status = status.get("world", status)
	await until(func(): return mirror.sequence >= int(status.get("sequence", 0)), "the mirror is current")


## Waits until that is drawn, too.
func settle(mirror: PhysdMirror, world: String):
	await catch_up(mirror, world)
	await until(func(): return mirror.render_tick == mirror.tick, "the present is drawn")
	await frames(2)


## Makes an object with some properties, and adds it to a parent if one is given.
func make(object: Object, properties := {}, parent: Node = null):
	for property in properties:
		assert(property in object, property)
		object.set(property, properties[property])
	if parent != null:
		parent.add_child(object)
	return object


## Adds a body with one shape.
func add_body(parent: Node, body: Node, shape: Resource, properties := {}, shape_properties := {}):
	var holder: Node = CollisionShape2D.new() if body is Node2D else CollisionShape3D.new()
	make(holder, shape_properties.merged({"shape": shape, "name": "Shape"}), body)
	return make(body, properties, parent)


func box(size: Variant):
	return make(RectangleShape2D.new() if size is Vector2 else BoxShape3D.new(), {"size": size})
