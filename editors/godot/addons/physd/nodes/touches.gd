extends RefCounted
## Turns collision events into a PhysdWorld's signals, so that each start has exactly one end.

const BodyPairs := preload("../world/body_pairs.gd")

var _world: Node
var _open: Dictionary[Array, PhysdCollision] = {}
var _pairs := BodyPairs.new()
# Each signal waits here until the handlers of the one before have returned.
var _signals: Array[Array] = []
var _is_emitting := false


func _init(world: Node) -> void:
	_world = world


## Takes any event.
func take(event: Dictionary) -> void:
	_queue_parted(event.tick - 1)
	if event.has("collision_started"):
		_start(event)
	elif event.has("collision_ended"):
		_end(event)
	_emit_queued()


## Call it after a frame's events.
func finish(frame: Dictionary) -> void:
	_queue_parted(frame.tick if frame.whole == PhysdMirror.NOT_WHOLE else INF)
	_emit_queued()


func end_all(tick: int) -> void:
	_queue_parted(INF)
	for collision: PhysdCollision in _open.values():
		_end({"collision_ended": collision.contact, "tick": tick, "synthetic": true})
	_emit_queued()


func _start(event: Dictionary) -> void:
	var contact: Dictionary = event.collision_started
	var collision := PhysdCollision.new()
	collision.contact = contact
	collision.node_a = _world.get_body_node(contact.body_a)
	collision.node_b = _world.get_body_node(contact.body_b)
	var a_senses: bool = _world.mirror.colliders.get(contact.collider_a, {}).get("sensor", false)
	collision.set_meta(&"area_is_b", contact.sensor and not a_senses)
	_open[PhysdMirror.key_of_pair(contact)] = collision
	_signals.append([&"collision_started", collision, event])
	if _pairs.start(event):
		_signals.append([&"body_entered", collision, event])


func _end(event: Dictionary) -> void:
	var key := PhysdMirror.key_of_pair(event.collision_ended)
	var collision: PhysdCollision = _open.get(key)
	if _open.erase(key):
		_signals.append([&"collision_ended", collision, event])
		var exit := [&"body_exited", collision, event]
		if _pairs.end(event, _world.mirror, exit):
			_signals.append(exit)


func _queue_parted(tick: float) -> void:
	_signals.append_array(_pairs.take_parted(tick))


func _emit_queued() -> void:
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
