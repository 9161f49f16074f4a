extends RefCounted
## Takes nodes away from Godot's own physics, and puts them where the mirror's bodies are.

## A script has put a body's node somewhere else. The node stays there until [method resume].
signal placed(id: int, pose: Transform3D)

const BodyReader := preload("../scene/body_reader.gd")
const Follower := preload("follower.gd")
const Nodes := preload("../scene/nodes.gd")
const Space := preload("../scene/space.gd")

# By instance id: the properties that were changed, with their old values.
var _held := {}
# By body id.
var _driven: Dictionary[int, Follower] = {}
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
	for follower: Follower in _driven.values():
		if is_instance_valid(follower.node):
			kept[follower.node.get_instance_id()] = true
	for id: int in _held.keys():
		if not is_instance_id_valid(id):
			_held.erase(id)
		elif not kept.has(id):
			release(instance_from_id(id))


## Makes a node follow a body. With [param is_source], the body was made from the node, so scripts
## may place it by the node, and a character's node keeps the rotation that they give it.
func drive(id: int, node: Node, is_source: bool) -> void:
	hold(node)
	# The node moves in each drawn frame, so Godot must neither interpolate nor delay it.
	var overrides := {"physics_interpolation_mode": Node.PHYSICS_INTERPOLATION_MODE_OFF}
	if "sync_to_physics" in node:
		overrides.sync_to_physics = false
	var saved: Dictionary = _held.get_or_add(node.get_instance_id(), {})
	for property: String in overrides:
		saved.get_or_add(property, node.get(property))
		node.set(property, overrides[property])
	if not _driven.has(id) or _driven[id].node != node:
		_driven[id] = Follower.new(node, is_source)
		_is_sorted = false
	_driven[id].stretch = Space.stretch_of(node)


## The `rotation` of a character whose node keeps its own, and for any other body nothing.
func facing_of(id: int) -> Dictionary:
	if not _keeps_rotation(id):
		return {}
	return {"rotation": Space.pose_of(_driven[id].node).basis.get_rotation_quaternion()}


## Turns such a character's node, since it does not turn with its body.
func turn(id: int, rotation: Basis) -> void:
	if _keeps_rotation(id):
		var node: Node = _driven[id].node
		var turned := Transform3D(rotation, Space.global_of(node).origin) * Space.stretch_of(node)
		node.global_transform = Space.to_2d(turned) if node is Node2D else turned


## Answers one [signal placed]. The node follows its body again once [param tick] is drawn.
func resume(id: int, tick: int) -> void:
	if _driven.has(id):
		_driven[id].unanswered = maxi(_driven[id].unanswered - 1, 0)
		_driven[id].first_tick = tick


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
	var placements := {}
	for id in _driven:
		var follower := _driven[id]
		if not (mirror.bodies.has(id) and Nodes.is_in_tree(follower.node)):
			continue
		if follower.take_placement():
			placements[id] = Space.pose_of(follower.node)
			# Some of a rigid body's setters give it back to Godot's physics, which then moves it.
			hold(follower.node)
		elif not follower.waits_for(mirror):
			follower.show(mirror.get_pose(id, mirror.render_tick))
	for id: int in placements:
		placed.emit(id, placements[id])


func _keeps_rotation(id: int) -> bool:
	return _driven.has(id) and _driven[id].keeps_rotation and Nodes.is_in_tree(_driven[id].node)


# Moving a node moves its children, so they must be placed after it.
func _sort_parents_first() -> void:
	var order := []
	for id: int in _driven:
		var node: Variant = _driven[id].node
		if Nodes.is_in_tree(node):
			order.append(Vector2i(node.get_path().get_name_count(), order.size()))
		else:
			order.append(Vector2i(0, order.size()))
	order.sort()
	var ids := _driven.keys()
	var sorted: Dictionary[int, Follower] = {}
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
