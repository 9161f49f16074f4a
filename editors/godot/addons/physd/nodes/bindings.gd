extends RefCounted
## Keeps a node for each body of a mirror: one from the scene, or else one that is made for it.

signal bound(id: int, node: Node)
signal unbound(id: int, node: Node)

const BodyView := preload("body_view.gd")
const Description := preload("../scene/description.gd")
const NodeMover := preload("node_mover.gd")
const Nodes := preload("../scene/nodes.gd")

## See PhysdWorld.node_factory.
var factory: Callable

var _mover: NodeMover
var _parent: Node
var _root: Node
var _mirror: PhysdMirror
# Null for a world that was joined, whose bodies are found by name.
var _scene: Description
var _nodes := {}
var _id_of_instance: Dictionary[int, int] = {}
# The bodies whose nodes were made here, each with whether that is a plain view.
var _made: Dictionary[int, bool] = {}
var _view_of_collider: Dictionary[int, int] = {}
# The scene's nodes by their bodies' names. It is filled in a frame that has a shortened name.
var _nodes_by_name := {}
var _is_cleared := false


## Nodes that are made become children of [param parent].
func _init(parent: Node, root: Node, mirror: PhysdMirror, mover: NodeMover) -> void:
	_mover = mover
	_parent = parent
	_root = root
	_mirror = mirror


func node_of(id: int) -> Node:
	return _nodes[id] if is_instance_valid(_nodes.get(id)) else null


## A scene's node has its id as soon as it has been read. Any other node has 0.
func id_of(node: Node) -> int:
	return _id_of_instance.get(node.get_instance_id(), 0)


func take_scene(scene: Description) -> void:
	if _scene != null:
		for id: int in _id_of_instance.keys():
			if not _made.has(_id_of_instance[id]):
				_id_of_instance.erase(id)
	var old_bodies: Dictionary = _scene.bodies if _scene != null else {}
	_scene = scene
	_mover.hold_only(scene.body_nodes.values())
	for id: int in scene.body_nodes:
		_id_of_instance[scene.body_nodes[id].get_instance_id()] = id
		if _nodes.has(id) and not is_same(old_bodies.get(id), scene.bodies[id]):
			_update_driving(id)


## Call it before the frame's events, so that those find the nodes of new bodies.
func add_bodies(frame: Dictionary) -> void:
	var is_whole: bool = frame.whole != PhysdMirror.NOT_WHOLE
	for id: int in frame.removed_bodies:
		if _mirror.bodies.has(id):
			_unbind(id)
	for body: Dictionary in frame.bodies:
		if _is_cleared:
			return
		if not _nodes.has(body.id):
			_bind(body)
		else:
			_update_driving(body.id)
	_nodes_by_name.clear()
	_redraw_views(frame, is_whole)


## Call it after the frame's events.
func remove_bodies(frame: Dictionary) -> void:
	var is_whole: bool = frame.whole != PhysdMirror.NOT_WHOLE
	for id: int in _nodes.keys() if is_whole else frame.removed_bodies + frame.left_bodies:
		if not _mirror.bodies.has(id):
			_unbind(id)


func clear() -> void:
	_is_cleared = true
	for id: int in _nodes.keys():
		_unbind(id)


func _bind(body: Dictionary) -> void:
	var id: int = body.id
	var node := _find_in_scene(body)
	if node == null and (_scene == null or id < PhysdSceneReader.FIRST_ID or id >= 1 << 31):
		node = _make_node(body)
	_nodes[id] = node
	if node != null:
		_id_of_instance[node.get_instance_id()] = id
		_update_driving(id)
	bound.emit(id, node)


func _find_in_scene(body: Dictionary) -> Node:
	if _scene != null:
		var own: Variant = _scene.body_nodes.get(body.id)
		return own if is_instance_valid(own) else null
	var node := _find_by_name(body.get("name", ""))
	return node if _can_show(node) and id_of(node) == 0 else null


func _find_by_name(name: String) -> Node:
	if Nodes.is_shortened(name):
		if _nodes_by_name.is_empty():
			_nodes_by_name = Nodes.by_name(_root)
		return _nodes_by_name[name] if is_instance_valid(_nodes_by_name.get(name)) else null
	# A name comes from another program, so it may reach nothing outside the root.
	if name.is_empty() or name.begins_with("/") or ".." in name or ":" in name:
		return null
	return _root.get_node_or_null(name)


func _can_show(node: Node) -> bool:
	return node is Node2D if _mirror.settings.planar else node is Node3D


func _make_node(body: Dictionary) -> Node:
	var node: Node
	if factory.is_valid():
		node = factory.call(body)
	else:
		node = Node2D.new() if _mirror.settings.planar else Node3D.new()
	if node != null and not _can_show(node):
		push_error("node_factory must return a Node2D for a planar world, and otherwise a Node3D.")
		node.queue_free()
		return null
	if node != null:
		_made[body.id] = not factory.is_valid()
		if body.get("name"):
			node.name = body.name.validate_node_name()
		node.add_to_group(PhysdSceneReader.IGNORED_GROUP)
		_parent.add_child(node)
	return node


func _update_driving(id: int) -> void:
	var node := node_of(id)
	if node == null or not node.is_inside_tree():
		return
	var body: Dictionary = _mirror.bodies.get(id, {})
	var is_simulated: bool = body.get("type") == "BODY_TYPE_DYNAMIC" or body.has("character")
	if is_simulated or _scene == null or _made.has(id):
		_mover.drive(id, node, _scene != null and not _made.has(id))
	else:
		_mover.stop_driving(id)


func _redraw_views(frame: Dictionary, is_whole: bool) -> void:
	var stale := _made.duplicate() if is_whole else {}
	if is_whole:
		_view_of_collider.clear()
	for id: int in frame.removed_colliders:
		stale[_view_of_collider.get(id, 0)] = true
		_view_of_collider.erase(id)
	for edit: Dictionary in frame.height_field_edits:
		stale[_view_of_collider.get(edit.id, 0)] = true
	for collider: Dictionary in frame.colliders:
		if _made.has(collider.body_id):
			_view_of_collider[collider.id] = collider.body_id
			stale[collider.body_id] = true
	for id: int in stale:
		if _made.get(id, false) and node_of(id) != null:
			BodyView.fill(node_of(id), _mirror, id)


func _unbind(id: int) -> void:
	if not _nodes.has(id):
		return
	var node := node_of(id)
	var was_made := _made.erase(id)
	var is_in_scene := _scene != null and _scene.bodies.has(id)
	_nodes.erase(id)
	_mover.stop_driving(id)
	if node != null and not is_in_scene:
		_id_of_instance.erase(node.get_instance_id())
		if was_made or _scene != null:
			_mover.release(node)
	if node != null and was_made:
		node.queue_free()
	unbound.emit(id, node)
