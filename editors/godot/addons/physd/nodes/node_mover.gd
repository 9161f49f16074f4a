extends RefCounted
## Takes nodes away from Godot's own physics, and puts them where the mirror's bodies are.

const BodyReader := preload("../scene/body_reader.gd")
const Space := preload("../scene/space.gd")

# By instance id: the properties that were changed, with their old values.
var _held := {}
# By body id: the node, and its scale as a transform.
var _driven := {}
var _is_sorted := true


## Stops Godot from simulating a rigid body. Its properties stay, so the scene reads as before.
func hold(node: Node) -> void:
	if BodyReader.is_rigid(node):
		_held.get_or_add(node.get_instance_id(), {})
		_set_mode(node, PhysicsServer3D.BODY_MODE_STATIC)


## Holds [param nodes], and releases all others that follow no body.
func hold_only(nodes: Array) -> void:
	var kept := {}
	for node: Node in nodes:
		hold(node)
		kept[node.get_instance_id()] = true
	for entry: Array in _driven.values():
		if is_instance_valid(entry[0]):
			kept[entry[0].get_instance_id()] = true
	for id: int in _held.keys():
		if not is_instance_id_valid(id):
			_held.erase(id)
		elif not kept.has(id):
			release(instance_from_id(id))


## Makes a node follow a body.
func drive(id: int, node: Node) -> void:
	hold(node)
	# The node moves in each drawn frame, so Godot must neither interpolate nor delay it.
	var overrides := {"physics_interpolation_mode": Node.PHYSICS_INTERPOLATION_MODE_OFF}
	if "sync_to_physics" in node:
		overrides.sync_to_physics = false
	var saved: Dictionary = _held.get_or_add(node.get_instance_id(), {})
	for property: String in overrides:
		saved.get_or_add(property, node.get(property))
		node.set(property, overrides[property])
	var stretch := Space.stretch_of(node)
	if not (_driven.has(id) and _driven[id][0] == node and _driven[id][1].is_equal_approx(stretch)):
		_driven[id] = [node, stretch]
		_is_sorted = false


func stop_driving(id: int) -> void:
	_driven.erase(id)


## Gives a node back to Godot.
func release(node: Node) -> void:
	if not _held.has(node.get_instance_id()):
		return
	var saved: Dictionary = _held[node.get_instance_id()]
	_held.erase(node.get_instance_id())
	for property: String in saved:
		node.set(property, saved[property])
	if BodyReader.is_rigid(node):
		_set_mode(node, _own_mode(node))


func release_all() -> void:
	_driven.clear()
	hold_only([])


func move(mirror: PhysdMirror) -> void:
	if not _is_sorted:
		_sort_parents_first()
	for id: int in _driven:
		var node: Variant = _driven[id][0]
		if not (mirror.bodies.has(id) and is_instance_valid(node) and node.is_inside_tree()):
			continue
		var wanted: Variant = mirror.get_pose(id, mirror.render_tick) * _driven[id][1]
		if node is Node2D:
			wanted = Space.to_2d(wanted)
		if node.global_transform != wanted:
			node.global_transform = wanted


# Moving a node moves its children, so they must be placed after it.
func _sort_parents_first() -> void:
	var order := []
	for id: int in _driven:
		var node: Variant = _driven[id][0]
		if is_instance_valid(node) and node.is_inside_tree():
			order.append(Vector2i(node.get_path().get_name_count(), order.size()))
		else:
			order.append(Vector2i(0, order.size()))
	order.sort()
	var ids := _driven.keys()
	var sorted := {}
	for entry: Vector2i in order:
		sorted[ids[entry.y]] = _driven[ids[entry.y]]
	_driven = sorted
	_is_sorted = true


# The 2D and 3D servers number their modes alike.
static func _set_mode(node: Node, mode: int) -> void:
	var server: Object = PhysicsServer2D if node is Node2D else PhysicsServer3D
	server.body_set_mode(node.get_rid(), mode)


static func _own_mode(node: Node) -> int:
	if not node.freeze and node.lock_rotation:
		return PhysicsServer3D.BODY_MODE_RIGID_LINEAR
	if not node.freeze:
		return PhysicsServer3D.BODY_MODE_RIGID
	if node.freeze_mode == RigidBody3D.FREEZE_MODE_KINEMATIC:
		return PhysicsServer3D.BODY_MODE_KINEMATIC
	return PhysicsServer3D.BODY_MODE_STATIC
