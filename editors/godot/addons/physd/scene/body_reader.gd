@tool
extends RefCounted
## Turns the properties of a body or area into the daemon's `Body`.

const Description := preload("description.gd")
const Maps := preload("maps/maps.gd")
const Space := preload("space.gd")
const AXES: Array[String] = [
	"linear_x", "linear_y", "linear_z", "angular_x", "angular_y", "angular_z",
]


static func is_area(node: Node) -> bool:
	return node is Area3D or node is Area2D


static func is_rigid(node: Node) -> bool:
	return node is RigidBody3D or node is RigidBody2D


static func is_character(node: Node) -> bool:
	return node is CharacterBody3D or node is CharacterBody2D


## [param carrier] is the id of the nearest body above the node that can move, or 0.
static func read(node: Node, carrier: int, scene: Description) -> Dictionary:
	var body := Space.to_message(Space.pose_of(node))
	body.name = scene.name_of(node)
	body.type = _type_of(node)
	if body.type == "BODY_TYPE_DYNAMIC":
		_read_motion(node, body, scene)
		_read_mass(node, body, scene)
	elif is_character(node) and body.type != "BODY_TYPE_STATIC":
		_read_character(node, body, scene)
	elif carrier != 0:
		body.type = "BODY_TYPE_KINEMATIC"
		body.attachment = {"parent": carrier}
		body.attachment_state = {"offset": offset_in(scene.body_nodes[carrier], node)}
	if _disable_mode(node) == CollisionObject3D.DISABLE_MODE_REMOVE:
		body.disabled = true
	return body


static func offset_in(carrier: Node, node: Node) -> Dictionary:
	return Space.to_message(Space.pose_of(carrier).inverse() * Space.pose_of(node))


# The 2D and 3D classes number their modes alike. An area is kinematic, to see static bodies.
static func _type_of(node: Node) -> String:
	if is_area(node):
		return "BODY_TYPE_KINEMATIC"
	if _disable_mode(node) == CollisionObject3D.DISABLE_MODE_MAKE_STATIC:
		return "BODY_TYPE_STATIC"
	if is_rigid(node) and not node.freeze:
		return "BODY_TYPE_DYNAMIC"
	if is_rigid(node) and node.freeze_mode == RigidBody3D.FREEZE_MODE_KINEMATIC:
		return "BODY_TYPE_KINEMATIC"
	if is_character(node) or node is AnimatableBody3D or node is AnimatableBody2D:
		return "BODY_TYPE_KINEMATIC"
	if Maps.kind_of(node) != null and Maps.kind_of(node).is_kinematic(node):
		return "BODY_TYPE_KINEMATIC"
	return "BODY_TYPE_STATIC"


# The node's disable_mode if its processing is disabled, and otherwise the mode that does nothing.
static func _disable_mode(node: Node) -> int:
	var decider := node
	while decider.process_mode == Node.PROCESS_MODE_INHERIT and decider.get_parent() != null:
		decider = decider.get_parent()
	# The editor disables processing above the scene that it edits.
	var is_in_scene := not Engine.is_editor_hint() or decider.is_part_of_edited_scene()
	var is_disabled := decider.process_mode == Node.PROCESS_MODE_DISABLED and is_in_scene
	if is_disabled and "disable_mode" in node:
		return node.disable_mode
	return CollisionObject3D.DISABLE_MODE_KEEP_ACTIVE


static func _read_motion(node: Node, body: Dictionary, scene: Description) -> void:
	body.linear_velocity = Space.to_vector3(node.linear_velocity)
	body.angular_velocity = Space.to_spin(node.angular_velocity)
	body.force = Space.to_vector3(node.constant_force)
	body.torque = Space.to_spin(node.constant_torque)
	body.gravity_scale = node.gravity_scale
	body.disable_sleeping = not node.can_sleep
	body.linear_damping = _damping(node, "linear_damp")
	body.angular_damping = _damping(node, "angular_damp")
	body.locked_axes = {}
	for axis in AXES:
		var by_rotation_lock: bool = node.lock_rotation and axis.begins_with("angular")
		if by_rotation_lock or node is RigidBody3D and node.get("axis_lock_" + axis):
			body.locked_axes[axis] = true
	if node.continuous_cd:
		body.swept_ccd = {}
	scene.note_ignored(node, ["custom_integrator"])
	if node.get_script() != null and node.has_method("_integrate_forces"):
		scene.note(node, "Its _integrate_forces() does not run in the daemon.")


static func _damping(node: Node, property: String) -> float:
	var damping: float = node.get(property)
	if node.get(property + "_mode") == RigidBody3D.DAMP_MODE_COMBINE:
		var space := "2d" if node is Node2D else "3d"
		damping += ProjectSettings.get_setting("physics/%s/default_%s" % [space, property])
	return maxf(damping, 0)


static func _read_mass(node: Node, body: Dictionary, scene: Description) -> void:
	body.mass = node.mass
	if node.center_of_mass_mode == RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM:
		body.center_of_mass = Space.stretch_of(node) * Space.to_vector3(node.center_of_mass)
	# In Godot a moment of 0 comes from the shapes, and in the daemon it is infinite.
	var inertia: Vector3 = Vector3.ONE * node.inertia
	if inertia[inertia.min_axis_index()] > 0:
		body.inertia = inertia
	elif inertia != Vector3.ZERO:
		scene.note(node, "Its inertia is given for only some axes, so all come from its shapes.")


static func _read_character(node: Node, body: Dictionary, scene: Description) -> void:
	# move_and_slide() climbs no steps, and neither pushes nor weighs on anything.
	body.character = {
		"max_slope": minf(node.floor_max_angle, 1.5),
		"snap_distance": node.floor_snap_length,
		"step_height": 0.0,
		"push_force": 0.0,
		"mass": 0.0,
	}
	var up: Vector3 = -scene.settings.gravity.normalized()
	if node.motion_mode == CharacterBody3D.MOTION_MODE_FLOATING:
		body.gravity_scale = 0.0
	elif not Space.to_vector3(node.up_direction).is_equal_approx(up):
		scene.note(node, "Its up_direction is ignored, since up is against gravity.")
	if node is CharacterBody3D:
		scene.note_ignored(node, AXES.map(func(axis: String) -> String: return "axis_lock_" + axis))
