@tool
class_name PhysdMirror
extends RefCounted
## A local copy of a world, kept from its frames by the rules of [code]frame.proto[/code].
##
## Read its members, and do not change them. Poses and velocities come from its methods, since
## those in [member bodies] are only as new as the body's last edit.

const Fields := preload("../api/fields.gd")
const PoseTrack := preload("pose_track.gd")
const NOT_WHOLE := "WHOLE_REASON_UNSPECIFIED"
# A frame's lists of states, and where a body keeps each.
const STATE_FIELDS := {
	"characters": "character_state",
	"vehicles": "vehicle_state",
	"attachments": "attachment_state",
	"forces": "forces_state",
	"submersions": "submersion",
}

## It changes when the world is restored. It is 0 before the first frame.
var epoch := 0
## The last frame's.
var sequence := 0
## The number of steps taken.
var tick := 0
## A clock for drawing, which runs evenly a little behind [member tick].
var render_tick := 0.0
var paused := false
## Why the daemon paused the world, if it did.
var stop_reason := ""
var settings := {}
var shapes: Dictionary[String, Dictionary] = {}
var bodies: Dictionary[int, Dictionary] = {}
var colliders: Dictionary[int, Dictionary] = {}
var joints: Dictionary[int, Dictionary] = {}
## The pairs that have started and not ended, by [method key_of_pair].
var contacts: Dictionary[Array, Dictionary] = {}

var _tracks: Dictionary[int, PoseTrack] = {}
var _colliders_of_body: Dictionary[int, Dictionary] = {}


## Identifies the pair of a [code]Contact[/code] or a [code]CollisionEnded[/code].
static func key_of_pair(pair: Dictionary) -> Array:
	return [pair.body_a, pair.body_b, pair.collider_a, pair.collider_b, pair.sensor]


## Takes the next frame, and returns its events. Where the daemon sends none, as in a whole
## frame, synthetic ones are added so that each start of a collision has exactly one end.
func take(frame: Dictionary) -> Array:
	var events: Array = frame.events.duplicate()
	_follow_events(events)
	if frame.deleted:
		return events + _replace_contacts([])
	var tick_before := tick
	_take_header(frame)
	if frame.whole != NOT_WHOLE:
		_forget_everything()
		events += _replace_contacts(frame.contacts)
	for edit: Dictionary in frame.height_field_edits:
		_edit_height_field(edit)
	_take_removals(frame)
	_take_definitions(frame)
	_take_states(frame)
	_take_poses(frame, tick_before)
	return events


## The pose of one of [member bodies] at a fractional tick in the last second, by default the
## newest. It never extrapolates, and a body that was teleported jumps.
func get_pose(id: int, at_tick := INF) -> Transform3D:
	return _tracks[id].pose_at(at_tick)


func get_linear_velocity(id: int) -> Vector3:
	return _tracks[id].linear_velocity


func get_angular_velocity(id: int) -> Vector3:
	return _tracks[id].angular_velocity


func is_sleeping(id: int) -> bool:
	return _tracks[id].sleeping


## The colliders of a body.
func get_colliders(id: int) -> Array:
	return _colliders_of_body.get(id, {}).values()


## A collider's shape, whether that is its own or a named one.
func get_shape(collider: Dictionary) -> Dictionary:
	return shapes[collider.shape_name] if collider.has("shape_name") else collider.shape


## Moves [member render_tick] on by [param seconds], and steers it to [param delay_seconds] behind
## the frames. It never goes back.
func advance_render_tick(seconds: float, delay_seconds: float) -> void:
	var rate: float = settings.get("tick_rate_hz", 60.0)
	var step := seconds * rate
	# The delay is at least a tick and a half, so that there is a next pose to move towards.
	var error := tick - maxf(delay_seconds * rate, 1.5) - (render_tick + step)
	if error > rate / 2:
		step += error
	elif not paused:
		step += clampf(error * minf(2 * seconds, 1.0), -step / 2, step / 2)
	render_tick = minf(render_tick + step, tick)


func _take_header(frame: Dictionary) -> void:
	epoch = frame.epoch
	sequence = frame.sequence
	tick = frame.tick
	paused = frame.paused
	stop_reason = frame.stop_reason
	settings = frame.get("settings", settings)


func _forget_everything() -> void:
	for table: Dictionary in [shapes, bodies, colliders, joints, _tracks, _colliders_of_body]:
		table.clear()
	render_tick = tick


func _follow_events(events: Array) -> void:
	for event: Dictionary in events:
		if event.has("collision_started"):
			contacts[key_of_pair(event.collision_started)] = event.collision_started
		elif event.has("collision_ended"):
			contacts.erase(key_of_pair(event.collision_ended))


# Returns the events that lead from the present pairs to those that are `touching`.
func _replace_contacts(touching: Array) -> Array:
	var wanted := {}
	for contact: Dictionary in touching:
		wanted[key_of_pair(contact)] = contact
	var events := []
	for key in contacts:
		if not wanted.has(key):
			var ended: Dictionary = Fields.defaults.CollisionEnded.duplicate()
			for field: String in ended:
				ended[field] = contacts[key].get(field, ended[field])
			events.append({"tick": tick, "synthetic": true, "collision_ended": ended})
	for key: Array in wanted:
		if not contacts.has(key):
			events.append({"tick": tick, "synthetic": true, "collision_started": wanted[key]})
	_follow_events(events)
	return events


func _edit_height_field(edit: Dictionary) -> void:
	var collider := colliders[edit.id]
	if collider.has("shape_name"):
		collider.shape = get_shape(collider).duplicate(true)
		collider.erase("shape_name")
	var field: Dictionary = collider.shape.height_field
	if edit.materials and field.materials.is_empty():
		field.materials.resize((field.columns - 1) * (field.rows - 1))
		field.materials.fill(0)
	_copy_rectangle(edit, edit.heights, field.heights, field.columns)
	_copy_rectangle(edit, edit.materials, field.materials, field.columns - 1)


static func _copy_rectangle(edit: Dictionary, from: Variant, to: Variant, width: int) -> void:
	for index: int in from.size():
		var row: int = edit.row + index / edit.columns
		to[row * width + edit.column + index % edit.columns] = from[index]


func _take_removals(frame: Dictionary) -> void:
	for name: String in frame.removed_shapes:
		shapes.erase(name)
	for id: int in frame.removed_colliders:
		_remove_collider(id)
	for id: int in frame.removed_joints:
		joints.erase(id)
	for id: int in frame.removed_bodies + frame.left_bodies:
		bodies.erase(id)
		_tracks.erase(id)
		_colliders_of_body.erase(id)


func _remove_collider(id: int) -> void:
	if colliders.has(id):
		_colliders_of_body.get(colliders[id].body_id, {}).erase(id)
		colliders.erase(id)


func _take_definitions(frame: Dictionary) -> void:
	shapes.merge(frame.shapes, true)
	for body: Dictionary in frame.bodies:
		bodies[body.id] = body
	for collider: Dictionary in frame.colliders:
		_remove_collider(collider.id)
		colliders[collider.id] = collider
		_colliders_of_body.get_or_add(collider.body_id, {})[collider.id] = collider
	for joint: Dictionary in frame.joints:
		joints[joint.id] = joint


func _take_states(frame: Dictionary) -> void:
	for list: String in STATE_FIELDS:
		for state: Dictionary in frame[list]:
			bodies[state.id][STATE_FIELDS[list]] = state
	for state: Dictionary in frame.forces:
		bodies[state.id].force = state.get("body_force", Vector3.ZERO)
		bodies[state.id].torque = state.get("body_torque", Vector3.ZERO)
	for state: Dictionary in frame.submersions:
		if state.water == 0:
			bodies[state.id].erase("submersion")


func _take_poses(frame: Dictionary, tick_before: int) -> void:
	var moved := {}
	for body: Dictionary in frame.bodies:
		var track: PoseTrack = _tracks.get_or_add(body.id, PoseTrack.new())
		track.linear_velocity = body.get("linear_velocity", Vector3.ZERO)
		track.angular_velocity = body.get("angular_velocity", Vector3.ZERO)
		track.sleeping = body.sleeping
		var rotation: Quaternion = body.get("rotation", Quaternion.IDENTITY)
		moved[body.id] = Transform3D(Basis(rotation), body.get("position", Vector3.ZERO))
	if frame.has("poses"):
		_unpack_poses(frame.poses, moved)
	for id: int in frame.teleported_bodies:
		if moved.has(id):
			_tracks[id].hold_until(tick)
	var horizon := tick - ceili(settings.get("tick_rate_hz", 60.0))
	for id: int in moved:
		# A body that wakes must not glide from when it fell asleep.
		_tracks[id].hold_until(tick_before)
		_tracks[id].add(tick, moved[id], horizon)


func _unpack_poses(poses: Dictionary, moved: Dictionary) -> void:
	var ids: Array = poses.ids
	var p: PackedFloat64Array = poses.positions
	var q: PackedFloat32Array = poses.rotations
	var v: PackedFloat32Array = poses.linear_velocities
	var w: PackedFloat32Array = poses.angular_velocities
	for row in ids.size():
		var i := 3 * row
		var rotation := Quaternion(q[4 * row], q[4 * row + 1], q[4 * row + 2], q[4 * row + 3])
		moved[ids[row]] = Transform3D(Basis(rotation), Vector3(p[i], p[i + 1], p[i + 2]))
		var track := _tracks[ids[row]]
		track.sleeping = false
		if v:
			track.linear_velocity = Vector3(v[i], v[i + 1], v[i + 2])
			track.angular_velocity = Vector3(w[i], w[i + 1], w[i + 2])
	for id: int in poses.sleeping_ids:
		_tracks[id].sleeping = true
