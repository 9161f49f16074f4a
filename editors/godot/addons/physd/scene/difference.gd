@tool
extends RefCounted
## The commands that turn the world of one description into that of another.
##
## Only what was edited is sent, so the rest of the world keeps its poses and velocities.

const Description := preload("description.gd")
const Space := preload("space.gd")
# These have commands of their own.
const MOTION: Array[String] = [
	"position", "rotation", "linear_velocity", "angular_velocity", "attachment_state"
]

var commands: Array[Dictionary] = []

var _old: Description
var _new: Description
var _nodes_move: bool
# The ids of the bodies that are removed, and of those that are added. One that changes its kind
# is in both.
var _removed := {}
var _added := {}


## If [param nodes_move], a simulated body's new pose is the daemon's own work and not an edit.
func _init(old: Description, new: Description, nodes_move: bool) -> void:
	_old = old
	_new = new
	_nodes_move = nodes_move
	if not Space.is_same_value(old.settings, new.settings):
		commands.append({"update_settings": new.settings})
	for name in new.shapes:
		if not old.shapes.has(name):
			commands.append({"add_shape": {"name": name, "shape": new.shapes[name]}})
	_compare_bodies()
	_compare_colliders()
	_compare_joints()
	for name in old.shapes:
		if not new.shapes.has(name):
			commands.append({"remove_shape": {"name": name}})
	commands.append_array(new.sleep_commands(_added.keys()))


static func _kind_of(body: Dictionary) -> Array:
	return [body.get("type"), body.has("character"), body.get("attachment")]


func _compare_bodies() -> void:
	for id in _old.bodies:
		if is_same(_old.bodies[id], _new.bodies.get(id)):
			continue
		if _kind_of(_old.bodies[id]) != _kind_of(_new.bodies.get(id, {})):
			_removed[id] = true
			commands.append({"remove_body": {"id": id}})
	for id in _new.bodies:
		if _removed.has(id) or not _old.bodies.has(id):
			_added[id] = true
			commands.append({"add_body": _new.bodies[id]})
		elif not is_same(_old.bodies[id], _new.bodies[id]):
			_update("update_body", _old.bodies[id], _new.bodies[id], MOTION)
			_compare_motion(id, _old.bodies[id], _new.bodies[id])


# Kinematic bodies that follow their nodes get targets instead, so that they push.
func _compare_motion(id: int, old: Dictionary, new: Dictionary) -> void:
	var is_static: bool = new.type == "BODY_TYPE_STATIC"
	var is_placed := is_static or _new.is_simulated(id) and not _nodes_move
	var is_moved := is_placed and _differ(old, new, ["position", "rotation"])
	if is_moved:
		commands.append(
				{"teleport": {"id": id, "position": new.position, "rotation": new.rotation}}
		)
	if new.has("linear_velocity"):
		if is_moved or _differ(old, new, ["linear_velocity", "angular_velocity"]):
			var velocity := {
				"id": id, "linear": new.linear_velocity, "angular": new.angular_velocity,
			}
			commands.append({"set_velocity": velocity})


func _compare_colliders() -> void:
	for key in _old.collider_groups:
		if not _new.collider_groups.has(key) and not _removed.has(key[0]):
			_compare_group(_old.collider_groups[key].colliders, {})
	for key in _new.collider_groups:
		var group := _new.collider_groups[key]
		if _added.has(key[0]) or not _old.collider_groups.has(key):
			_compare_group({}, group.colliders)
		elif _old.collider_groups[key] != group:
			_compare_group(_old.collider_groups[key].colliders, group.colliders)


func _compare_group(old: Dictionary, new: Dictionary) -> void:
	for id: int in old:
		if not new.has(id):
			commands.append({"remove_collider": {"id": id}})
	for id: int in new:
		if not old.has(id):
			commands.append({"add_collider": new[id]})
		elif old[id] != new[id]:
			_update("update_collider", old[id], new[id], [])


func _compare_joints() -> void:
	var kept := {}
	for id in _old.joints:
		var joint := _old.joints[id]
		if _removed.has(joint.body_a) or _removed.has(joint.body_b):
			continue
		if Space.is_same_value(joint, _new.joints.get(id)):
			kept[id] = true
		else:
			commands.append({"remove_joint": {"id": id}})
	for id in _new.joints:
		if not kept.has(id):
			commands.append({"add_joint": _new.joints[id]})


# The daemon updates a nested message field by field, so one that changes is first reset.
func _update(command: String, old: Dictionary, new: Dictionary, skipped: Array[String]) -> void:
	var changes := {}
	var resets := []
	for field: String in old.merged(new):
		if field in skipped or Space.is_same_value(old.get(field), new.get(field)):
			continue
		if new.has(field):
			changes[field] = new[field]
		if not new.has(field) or old.get(field) is Dictionary and field != "character":
			resets.append(field)
	if changes or resets:
		commands.append(
				{command: changes.merged({"id": new.id}), "restore_defaults": {"paths": resets}}
		)


static func _differ(old: Dictionary, new: Dictionary, fields: Array[String]) -> bool:
	for field in fields:
		if not Space.is_same_value(old[field], new[field]):
			return true
	return false
