@tool
extends Node3D
## Draws the edited scene with its bodies where the daemon has them, and changes none of its nodes.
##
## It moves only what the RenderingServer draws for them. So nothing that saves, undoes, copies or
## inspects a node can ever see a previewed pose. Its own children show the areas, the joints and
## the bodies that have nothing to draw.

const BodyReader := preload("../scene/body_reader.gd")
const BodyView := preload("../nodes/body_view.gd")
const Description := preload("../scene/description.gd")
const Nodes := preload("../scene/nodes.gd")
const Space := preload("../scene/space.gd")
const OCCUPIED_COLOR := Color(1.0, 0.55, 0.1, 0.35)
const OCCUPIED_TINT := Color(3.0, 1.2, 0.2)
const JOINT_COLOR := Color(1.0, 0.85, 0.2, 0.99)

## The global transform at which each node is drawn, if that may differ from its own.
var shown := {}

var _scene: Description
# For each simulated body, the nodes that are drawn for it.
var _visuals: Dictionary[int, Array] = {}
var _views: Dictionary[int, Node3D] = {}
# The colliders that each view was made from.
var _view_sources: Dictionary[int, Array] = {}
var _areas: Array[int] = []
var _tinted: Array = []
var _joint_lines := ImmediateMesh.new()


func _init() -> void:
	var lines := MeshInstance3D.new()
	lines.mesh = _joint_lines
	lines.material_override = BodyView.make_material(JOINT_COLOR)
	lines.material_override.no_depth_test = true
	add_child(lines)


func take_scene(scene: Description) -> void:
	_restore()
	_scene = scene
	var simulated := {}
	for id in scene.bodies:
		if scene.is_simulated(id):
			simulated[scene.body_nodes[id]] = id
		elif BodyReader.is_area(scene.body_nodes[id]):
			_areas.append(id)
	for node: Node in simulated:
		_visuals[simulated[node]] = [node] if scene.planar else _find_visuals(node, simulated)


func paint(mirror: PhysdMirror) -> void:
	if _scene == null:
		return
	var occupied := _occupied_areas(mirror)
	# Parents come before their children.
	var shifts := {}
	for id in _visuals:
		var body: Variant = _scene.body_nodes[id]
		if mirror.bodies.has(id) and Nodes.is_in_tree(body):
			shifts[body] = mirror.get_pose(id, mirror.render_tick) * Space.pose_of(body).inverse()
			for node: Variant in _visuals[id]:
				_shift(node, shifts[body], shifts)
	if _scene.planar:
		_paint_2d(shifts, occupied)
	else:
		_paint_views(mirror, occupied)
		_paint_joints(mirror)


## Draws everything where its node is again.
func clear() -> void:
	_restore()
	_scene = null
	for id: int in _views.keys():
		_drop_view(id)
	_joint_lines.clear_surfaces()


func _restore() -> void:
	# A 3D node sends its transform again when it comes back into the tree.
	for node: Variant in shown:
		if is_instance_valid(node) and node is Node2D:
			RenderingServer.canvas_item_set_transform(node.get_canvas_item(), node.transform)
		elif Nodes.is_in_tree(node):
			RenderingServer.instance_set_transform(node.get_instance(), node.global_transform)
	for area: Variant in _tinted:
		if is_instance_valid(area):
			RenderingServer.canvas_item_set_modulate(area.get_canvas_item(), area.modulate)
	for table: Variant in [shown, _tinted, _visuals, _areas]:
		table.clear()


static func _find_visuals(node: Node, simulated: Dictionary) -> Array:
	var found := [node] if node is VisualInstance3D else []
	for child in node.get_children(true):
		if child is Node3D and not child.top_level and not simulated.has(child):
			found.append_array(_find_visuals(child, simulated))
	return found


# A 2D item is placed in its parent's, which may have been shifted itself.
func _shift(node: Variant, shift: Transform3D, shifts: Dictionary) -> void:
	if not Nodes.is_in_tree(node):
		return
	var global := shift * Space.global_of(node)
	if node is Node3D:
		shown[node] = global
		RenderingServer.instance_set_transform(node.get_instance(), global)
		return
	shown[node] = Space.to_2d(global)
	var parent := _parent_item(node)
	if parent != null:
		global = (_shift_of(parent, shifts) * Space.global_of(parent)).affine_inverse() * global
	RenderingServer.canvas_item_set_transform(node.get_canvas_item(), Space.to_2d(global))


static func _parent_item(item: CanvasItem) -> CanvasItem:
	return null if item.top_level else item.get_parent() as CanvasItem


static func _shift_of(item: CanvasItem, shifts: Dictionary) -> Transform3D:
	while item != null and not shifts.has(item):
		item = _parent_item(item)
	return shifts.get(item, Transform3D.IDENTITY)


# The areas that hold a simulated body, as a set.
func _occupied_areas(mirror: PhysdMirror) -> Dictionary:
	var occupied := {}
	for contact: Dictionary in mirror.contacts.values() if _areas else []:
		if contact.sensor and (_visuals.has(contact.body_a) or _visuals.has(contact.body_b)):
			occupied[contact.body_b if _visuals.has(contact.body_a) else contact.body_a] = true
	return occupied


# In 2D, Godot draws shapes and joints itself. A joint is shown on its body a.
func _paint_2d(shifts: Dictionary, occupied: Dictionary) -> void:
	for id in _scene.joints:
		var body: Variant = _scene.body_nodes.get(_scene.joints[id].body_a)
		var joint: Variant = _scene.joint_nodes[id]
		if Nodes.is_in_tree(joint) and joint.get_child_count() == 0:
			_shift(joint, shifts.get(body, Transform3D.IDENTITY), shifts)
	_tinted.clear()
	for id in _areas:
		var area: Variant = _scene.body_nodes[id]
		if is_instance_valid(area):
			_tinted.append(area)
			var tint := OCCUPIED_TINT if occupied.has(id) else Color.WHITE
			RenderingServer.canvas_item_set_modulate(area.get_canvas_item(), area.modulate * tint)


func _paint_views(mirror: PhysdMirror, occupied: Dictionary) -> void:
	var wanted := {}
	for id: int in _areas + _visuals.keys():
		if mirror.bodies.has(id) and _visuals.get(id, []).is_empty():
			wanted[id] = true
			_update_view(id, mirror)
			_views[id].transform = mirror.get_pose(id, mirror.render_tick)
			for mesh: MeshInstance3D in [] if _visuals.has(id) else _views[id].get_children():
				var color := OCCUPIED_COLOR if occupied.has(id) else BodyView.SENSOR_COLOR
				mesh.material_override.albedo_color = color
	for id: int in _views.keys():
		if not wanted.has(id):
			_drop_view(id)


func _update_view(id: int, mirror: PhysdMirror) -> void:
	if not _views.has(id):
		_views[id] = Node3D.new()
		add_child(_views[id])
	if _view_sources.get(id) != mirror.get_colliders(id):
		_view_sources[id] = mirror.get_colliders(id)
		BodyView.fill(_views[id], mirror, id)


func _drop_view(id: int) -> void:
	_views[id].free()
	_views.erase(id)
	_view_sources.erase(id)


# Each joint is a line from each of its anchors to that anchor's body, and one between the anchors.
func _paint_joints(mirror: PhysdMirror) -> void:
	_joint_lines.clear_surfaces()
	if mirror.joints.is_empty():
		return
	_joint_lines.surface_begin(Mesh.PRIMITIVE_LINES)
	for joint: Dictionary in mirror.joints.values():
		var anchors: Array[Vector3] = []
		for side: String in ["a", "b"]:
			var id: int = joint.get("body_" + side, 0)
			var pose := mirror.get_pose(id, mirror.render_tick) if id else Transform3D.IDENTITY
			anchors.append(pose * joint.get("frame_" + side, {}).get("position", Vector3.ZERO))
			_joint_lines.surface_add_vertex(anchors[-1])
			_joint_lines.surface_add_vertex(pose.origin if _visuals.has(id) else anchors[-1])
		for anchor in anchors:
			_joint_lines.surface_add_vertex(anchor)
	_joint_lines.surface_end()
