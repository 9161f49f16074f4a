@tool
class_name PhysdSceneReader
extends RefCounted
## Reads the bodies, areas and joints under a node as the daemon's messages.
##
## A node keeps its id for as long as the same reader is used. The reader changes no node.
## [codeblock]
## var description := PhysdSceneReader.new().read(level)
## await client.request("CreateWorld", {"name": "match", "scene": description.to_scene()})
## [/codeblock]

const BodyReader := preload("body_reader.gd")
const ColliderGroup := preload("collider_group.gd")
const ColliderReader := preload("collider_reader.gd")
const Description := preload("description.gd")
const JointReader := preload("joint_reader.gd")
const Layers := preload("layers.gd")
const MapReader := preload("maps/map_reader.gd")
const Maps := preload("maps/maps.gd")
const Materials := preload("materials.gd")
const NodeKinds := preload("node_kinds.gd")
const Nodes := preload("nodes.gd")
const Space := preload("space.gd")
const Surface := preload("surface.gd")
## A node in this group is left out with all its descendants.
const IGNORED_GROUP := &"physd_ignore"
## Lower ids are free for what a game adds by commands.
const FIRST_ID := 1_000_000
const IGNORED_IN_AREAS := [
	"linear_damp_space_override", "angular_damp_space_override", "wind_force_magnitude"
]

## For a scene whose nodes move with the simulation. A joint then keeps the frames that it had when
## it was first read, and the scene stays 2D or 3D while it has any body of that kind.
var nodes_move := false
## The unused layers that the last reading took for itself, as bits.
var borrowed_layers := 0

var _colliders := ColliderReader.new()
var _last: Description
var _readings: Dictionary[int, Reading] = {}
# The tile maps and grid maps of the last reading, each with whether it had collision.
var _maps := {}
# The instance ids of the nodes that were marked since the last reading, as a set.
var _marked := {}
# A body's id is under its node's instance id, and a joint's under that with its ends.
var _ids := {}
var _old_ids := {}
var _next_id := FIRST_ID


## [param root] must be in the tree. With [param only_marked], a body that was read before is read
## again only after [method mark_changed], which is much faster.
func read(root: Node, only_marked := false) -> Description:
	var scene := Description.new()
	var nodes := _find_nodes(root)
	scene.root = root
	scene.planar = _is_planar(root, nodes)
	scene.settings = _read_settings(scene.planar)
	_old_ids = _ids
	_ids = {}
	var joints := _read_bodies(nodes, scene, only_marked)
	_read_colliders(scene)
	for node in joints:
		_read_joint(node, scene)
	_note_gravity_areas(scene)
	_colliders.shapes.drop_freed()
	_marked.clear()
	_last = scene
	return scene


## Says that a body or one of its shapes has changed, or has entered or left the tree.
func mark_changed(node: Node) -> void:
	_marked[(node.get_parent() if NodeKinds.is_shape(node) else node).get_instance_id()] = true


## Marks each map whose cells or tiles have changed since the last reading, or whose collision has
## been switched on or off. Returns whether there is one.
func mark_changed_maps() -> bool:
	var changed := _maps.keys().filter(_has_map_changed)
	for map: Node in changed:
		mark_changed(map)
	return not changed.is_empty()


# Parents come before their children.
func _find_nodes(root: Node) -> Array[Node]:
	_maps = {}
	var found: Array[Node] = []
	var waiting: Array[Node] = [root]
	while waiting:
		var node: Node = waiting.pop_back()
		if node.is_queued_for_deletion() or node.is_in_group(IGNORED_GROUP):
			continue
		if NodeKinds.is_body(node) or NodeKinds.is_joint(node) or NodeKinds.is_left_out(node):
			found.append(node)
		if Maps.kind_of(node) != null:
			_maps[node] = NodeKinds.is_body(node)
		var children := node.get_children()
		children.reverse()
		waiting.append_array(children)
	return found


func _is_planar(root: Node, nodes: Array[Node]) -> bool:
	if root is Node2D or root is Node3D:
		return root is Node2D
	if nodes_move and _last != null:
		var is_as_before := func(node: Node) -> bool: return node is Node2D == _last.planar
		if nodes.is_empty() or nodes.any(is_as_before):
			return _last.planar
	return nodes[0] is Node2D if nodes else root is CanvasItem


func _has_map_changed(map: Variant) -> bool:
	if not Nodes.is_in_tree(map):
		return false
	if NodeKinds.is_body(map) != _maps[map]:
		return true
	var reading: Reading = _readings.get(_ids.get(map.get_instance_id(), 0))
	return reading != null and (reading.map.has_new_layout() or reading.map.has_new_cells())


static func _read_settings(planar: bool) -> Dictionary:
	var prefix := "physics/2d/" if planar else "physics/3d/"
	var down := Space.to_vector3(ProjectSettings.get_setting(prefix + "default_gravity_vector"))
	return {
		"planar": planar,
		"length_unit": Space.PIXELS_PER_METRE if planar else 1.0,
		"gravity": down * ProjectSettings.get_setting(prefix + "default_gravity"),
		"tick_rate_hz": ProjectSettings.get_setting("physics/common/physics_ticks_per_second"),
	}


func _id_for(key: Variant) -> int:
	_ids[key] = _old_ids[key] if _old_ids.has(key) else _new_id()
	return _ids[key]


func _new_id() -> int:
	_next_id += 1
	return _next_id - 1


# Returns the joints, which can be read only once all bodies have their ids.
func _read_bodies(nodes: Array[Node], scene: Description, only_marked: bool) -> Array[Node]:
	var joints: Array[Node] = []
	var old_readings := _readings
	var viewport := scene.root.get_viewport()
	_readings = {}
	for node in nodes:
		if node.is_class("TileMap"):
			scene.note(node, "A TileMap is left out. Extract its layers as TileMapLayer nodes.")
		elif NodeKinds.is_left_out(node):
			scene.note(node, "A %s is left out." % node.get_class())
		elif node is Node2D != scene.planar:
			scene.note(node, "It is left out, since the scene is %dD." % (2 if scene.planar else 3))
		elif node.get_viewport() != viewport and not _shares_world(node, viewport):
			scene.note(node, "It is left out, since its viewport has a world of its own.")
		elif NodeKinds.is_body(node):
			_add_body(node, old_readings, not only_marked, scene)
		else:
			joints.append(node)
	return joints


func _add_body(node: Node, old_readings: Dictionary, is_marked: bool, scene: Description) -> void:
	var id := _id_for(node.get_instance_id())
	var reading: Reading = old_readings.get(id)
	is_marked = is_marked or _marked.has(node.get_instance_id())
	if reading == null or is_marked or reading.map != null and reading.map.has_new_layout():
		reading = _read_body(node, id, reading, scene)
	else:
		scene.notes.append_array(reading.notes)
	_readings[id] = reading
	scene.bodies[id] = reading.body
	scene.body_nodes[id] = node


func _read_body(node: Node, id: int, old: Reading, scene: Description) -> Reading:
	var reading := Reading.new()
	var first_note := scene.notes.size()
	reading.body = BodyReader.read(node, _carrier_of(node, scene), scene).merged({"id": id})
	if Maps.kind_of(node) == null:
		reading.colliders = {0: _colliders.read(node, scene)}
	else:
		reading.map = old.map if old != null else MapReader.new(node, _colliders)
		reading.colliders = reading.map.read(scene)
	if BodyReader.is_area(node):
		scene.note_ignored(node, IGNORED_IN_AREAS)
	reading.notes = scene.notes.slice(first_note)
	return reading


static func _shares_world(node: Node, viewport: Viewport) -> bool:
	if node is Node2D:
		return node.get_world_2d() == viewport.find_world_2d()
	return node.get_world_3d() == viewport.find_world_3d()


# The nearest body whose movement moves the node too, or 0.
func _carrier_of(node: Node, scene: Description) -> int:
	while node != scene.root and not node.top_level:
		node = node.get_parent()
		if not (node is CanvasItem if scene.planar else node is Node3D):
			break
		var id: int = _ids.get(node.get_instance_id(), 0)
		if scene.bodies.has(id) and scene.bodies[id].type != "BODY_TYPE_STATIC":
			return id
	return 0


func _read_colliders(scene: Description) -> void:
	var fields_of_body := _read_surfaces(scene)
	for id in scene.bodies:
		var reading := _readings[id]
		if not reading.has_exceptions:
			reading.has_exceptions = true
			_read_exceptions(scene.body_nodes[id], reading.body)
		for key: Variant in reading.colliders:
			_add_group([id, key], reading.colliders[key], fields_of_body[id], scene)


# For each body, the fields that each of its surfaces adds to a collider. The filter and the
# material depend on the rest of the scene.
func _read_surfaces(scene: Description) -> Dictionary:
	var surfaces: Array[Surface] = []
	for id in scene.bodies:
		surfaces.append_array(Surface.all_of(scene.body_nodes[id], id))
	var is_solid := func(surface: Surface) -> bool: return not BodyReader.is_area(surface.node)
	var materials := Materials.new(scene, surfaces.filter(is_solid))
	var layers := Layers.new(scene, surfaces)
	borrowed_layers = layers.borrowed
	var fields_of_body := {}
	for surface in surfaces:
		var fields := {"body_id": surface.body_id, "filter": layers.filter_of(surface)}
		if is_solid.call(surface):
			fields.merge(materials.fields_of(surface))
		fields_of_body.get_or_add(surface.body_id, []).append(fields)
	return fields_of_body


func _add_group(key: Array, found: Array[Dictionary], fields: Array, scene: Description) -> void:
	var group: ColliderGroup = _last.collider_groups.get(key) if _last != null else null
	if group == null or not group.is_made_from(found, fields):
		group = ColliderGroup.new(found, fields, group.ids if group != null else {}, _new_id)
	scene.collider_groups[key] = group
	scene.shapes.merge(group.shapes)


func _read_exceptions(node: Node, body: Dictionary) -> void:
	if node is PhysicsBody2D or node is PhysicsBody3D:
		for other: Node in node.get_collision_exceptions():
			if other != null and _ids.has(other.get_instance_id()):
				body.get_or_add("ignored_bodies", []).append(_ids[other.get_instance_id()])


func _read_joint(node: Node, scene: Description) -> void:
	var ends := JointReader.ends_of(node)
	var end_ids := ends.map(_id_of_end.bind(scene))
	if ends.is_empty() or -1 in end_ids or end_ids[0] == end_ids[1]:
		scene.note(node, "It is left out, since node_a and node_b are not different bodies here.")
		return
	var joint := JointReader.kind_of(node, scene)
	if joint.is_empty():
		scene.note(node, "A %s is left out." % node.get_class())
		return
	var id := _id_for([node.get_instance_id(), end_ids])
	var flag := "disable_collision" if scene.planar else "exclude_nodes_from_collision"
	joint.merge({"id": id, "name": scene.name_of(node), "collide_connected": not node.get(flag)})
	joint.merge({"body_a": end_ids[0], "body_b": end_ids[1]})
	if nodes_move and _last != null and _last.joints.has(id):
		joint.merge({"frame_a": _last.joints[id].frame_a, "frame_b": _last.joints[id].frame_b})
	scene.joints[id] = joint.merged(JointReader.frames_of(node, ends))
	scene.joint_nodes[id] = node


# 0 is the world, and -1 is a node that is not one of the scene's bodies.
func _id_of_end(node: Node, scene: Description) -> int:
	if node == null:
		return 0
	var id: int = _ids.get(node.get_instance_id(), -1)
	return id if scene.bodies.has(id) and not BodyReader.is_area(node) else -1


# The daemon adds up all fields, where Godot counts an area once and lets it replace others.
static func _note_gravity_areas(scene: Description) -> void:
	var shapes_of_area := {}
	for key in scene.collider_groups:
		var group := scene.collider_groups[key]
		for id: int in group.colliders if BodyReader.is_area(scene.body_nodes[key[0]]) else {}:
			if group.colliders[id].has("field"):
				shapes_of_area.get_or_add(scene.body_nodes[key[0]], {})[group.nodes[id]] = true
	for area: Node in shapes_of_area:
		if shapes_of_area[area].size() > 1:
			scene.note(area, "Its gravity counts twice wherever two of its shapes overlap.")
		var replaces: bool = area.gravity_space_override != Area3D.SPACE_OVERRIDE_COMBINE
		if replaces and shapes_of_area.size() > 1:
			scene.note(area, "Wherever it overlaps another area with gravity, the two add up.")


## What was read from one body's node.
class Reading:
	var body: Dictionary
	## What collider_reader.gd found, by the key of its group.
	var colliders: Dictionary
	## Null unless the node is a map.
	var map: MapReader
	var notes: Array[Dictionary]
	## Whether the body has its collision exceptions, which need the ids of all other bodies.
	var has_exceptions := false
