@tool
extends RefCounted
## A body's recent poses. Two samples of one tick make a jump.

var linear_velocity := Vector3.ZERO
var angular_velocity := Vector3.ZERO
var sleeping := false

var _ticks: Array[int] = []
var _poses: Array[Transform3D] = []


## The body has been at rest from its last sample until [param tick].
func hold_until(tick: int) -> void:
	if _ticks and _ticks[-1] < tick:
		_ticks.append(tick)
		_poses.append(_poses[-1])


## Adds a sample, and forgets those that are not needed from [param horizon] on.
func add(tick: int, pose: Transform3D, horizon: int) -> void:
	while _ticks.size() > 1 and _ticks[1] <= horizon:
		_ticks.pop_front()
		_poses.pop_front()
	# Of the edits within one tick, only the poses before the first and after the last matter.
	if _ticks.size() > 1 and _ticks[-2] == tick:
		_poses[-1] = pose
	else:
		_ticks.append(tick)
		_poses.append(pose)


## Interpolates along a line and the shorter arc. Outside the samples it gives the nearest.
func pose_at(tick: float) -> Transform3D:
	var index := _ticks.size() - 1
	while index > 0 and _ticks[index] > tick:
		index -= 1
	if index == _ticks.size() - 1 or tick <= _ticks[index]:
		return _poses[index]
	var share := inverse_lerp(_ticks[index], _ticks[index + 1], tick)
	return _poses[index].interpolate_with(_poses[index + 1], share)
