@tool
extends RefCounted
## Tells from the collision events of colliders when two bodies start and stop touching.
##
## A collider that is removed may be replaced in the same edit, as when a map is painted, and the
## new one starts to touch only in the next step. So such an end is held back until that step.

# For each pair of bodies, how many pairs of their colliders touch.
var _counts: Dictionary[Array, int] = {}
# For each pair whose end is held back, the `tick` of that end and the caller's `report`.
var _held: Dictionary[Array, Dictionary] = {}


## Takes a start, and returns whether the bodies did not touch before.
func start(event: Dictionary) -> bool:
	var pair := [event.collision_started.body_a, event.collision_started.body_b]
	_counts[pair] = _counts.get(pair, 0) + 1
	return _counts[pair] == 1 and not _held.erase(pair)


## Takes an end, and returns whether the bodies have parted. If that is not known yet,
## [method take_parted] may give [param report] back later.
func end(event: Dictionary, mirror: PhysdMirror, report: Variant) -> bool:
	var pair := [event.collision_ended.body_a, event.collision_ended.body_b]
	_counts[pair] -= 1
	if _counts[pair] > 0:
		return false
	_counts.erase(pair)
	var both_remain := mirror.bodies.has(pair[0]) and mirror.bodies.has(pair[1])
	if both_remain and event.collision_ended.get("reason") == "END_REASON_REMOVED":
		_held[pair] = {"tick": event.tick, "report": report}
	return not _held.has(pair)


## The reports of the ends that were held back, and that no step up to [param tick] has undone.
func take_parted(tick: float) -> Array:
	var reports := []
	for pair: Array in _held.keys():
		if _held[pair].tick < tick:
			reports.append(_held[pair].report)
			_held.erase(pair)
	return reports
