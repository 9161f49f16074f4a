class_name PhysdDrag
extends RefCounted
## Pulls a point of a body towards [member target] with a spring, until [method release].
##
## The spring is a joint in the daemon, so the pull does not depend on the network's delay. A queued
## batch removes it a second after the last renewal, so it also goes if the game does.

const Space := preload("../scene/space.gd")
const SPRING := {"spring": {"frequency_hz": 4.0, "damping_ratio": 1.0}}
const EXPIRY_SECONDS := 1.0

## In global coordinates, as a [Vector3] or a [Vector2].
var target: Variant

var _world: PhysdWorld
var _joint_id := randi_range(1 << 30, (1 << 31) - 1)
var _is_held := true


## [param point] is where the body is held, in global coordinates.
func _init(world: PhysdWorld, body_id: int, point: Variant) -> void:
	_world = world
	target = point
	if world.mirror.bodies.has(body_id):
		var pose := world.mirror.get_pose(body_id, world.mirror.render_tick)
		_pull(body_id, pose.inverse() * Space.to_vector3(point))


func release() -> void:
	_is_held = false


func _pull(body_id: int, grip: Vector3) -> void:
	var _keep_alive := self  # physd_call.gd explains this.
	var joint := {"id": _joint_id, "body_b": body_id, "frame_b": {"position": grip}}
	joint.merge({"six_axis": {"linear_x": SPRING, "linear_y": SPRING, "linear_z": SPRING}})
	var removal := [{"remove_joint": {"id": _joint_id}}]
	var options := {"skip_missing": true, "cancel_batches": []}
	while _is_held and is_instance_valid(_world) and _world.is_running():
		var ticks := ceili(EXPIRY_SECONDS * _world.mirror.settings.tick_rate_hz)
		var expiry := {"tick": _world.mirror.tick + ticks, "if_late": "LATE_POLICY_APPLY_NOW"}
		var queued := await _world.apply(removal, options.merged(expiry))
		if not queued.ok:
			return
		options.cancel_batches = [queued.value.batch_id] if queued.value.batch_id else []
		joint.frame_a = {"position": target}
		if not queued.value.late:
			await _world.apply(removal + [{"add_joint": joint}], {"skip_missing": true})
	if is_instance_valid(_world) and _world.is_running():
		_world.apply(removal, options)
