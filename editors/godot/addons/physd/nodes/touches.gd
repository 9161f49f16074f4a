extends RefCounted
## Turns collision events into a PhysdWorld's signals, so that each start has exactly one end.

var _world: Node
var _open: Dictionary[Array, PhysdCollision] = {}
# For each pair of bodies, how many pairs of their colliders touch.
var _counts: Dictionary[Array, int] = {}
# Each signal waits here until the handlers of the one before have returned.
var _signals: Array[Array] = []
var _is_emitting := false


func _init(world: Node) -> void:
	_world = world


## If [param area_is_b], body b is the one that senses.
func start(event: Dictionary, area_is_b: bool) -> void:
	var collision := PhysdCollision.new()
	collision.contact = event.collision_started
	collision.node_a = _world.get_body_node(collision.contact.body_a)
	collision.node_b = _world.get_body_node(collision.contact.body_b)
	collision.set_meta(&"area_is_b", area_is_b)
	_open[PhysdMirror.key_of_pair(collision.contact)] = collision
	_report(collision, event, 1)


func end(event: Dictionary) -> void:
	var key := PhysdMirror.key_of_pair(event.collision_ended)
	var collision: PhysdCollision = _open.get(key)
	if _open.erase(key):
		_report(collision, event, -1)


func end_all(tick: int) -> void:
	for collision: PhysdCollision in _open.values():
		end({"collision_ended": collision.contact, "tick": tick, "synthetic": true})


func _report(collision: PhysdCollision, event: Dictionary, change: int) -> void:
	var pair := [collision.contact.body_a, collision.contact.body_b]
	var before: int = _counts.get(pair, 0)
	_counts[pair] = before + change
	if _counts[pair] == 0:
		_counts.erase(pair)
	_signals.append([&"collision_started" if change > 0 else &"collision_ended", collision, event])
	if before == 0 or before + change == 0:
		_signals.append([&"body_entered" if change > 0 else &"body_exited", collision, event])
	if not _is_emitting:
		_is_emitting = true
		while _signals:
			_emit.callv(_signals.pop_front())
		_is_emitting = false


func _emit(name: StringName, collision: PhysdCollision, event: Dictionary) -> void:
	collision.tick = event.tick
	collision.synthetic = event.synthetic
	collision.node_a = collision.node_a if is_instance_valid(collision.node_a) else null
	collision.node_b = collision.node_b if is_instance_valid(collision.node_b) else null
	if name.begins_with("collision"):
		_world.emit_signal(name, collision)
	elif collision.get_meta(&"area_is_b"):
		_world.emit_signal(name, collision.node_b, collision.node_a)
	else:
		_world.emit_signal(name, collision.node_a, collision.node_b)
