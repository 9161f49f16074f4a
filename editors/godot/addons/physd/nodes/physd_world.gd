@icon("../icon.svg")
class_name PhysdWorld
extends Node
## Mirrors a world of the physd daemon into the scene tree, in 3D or 2D.
##
## Add it to a scene, and the daemon simulates that scene's bodies in place of Godot. It can also
## join a world that a game server has made. Each method that talks to the daemon may be awaited
## for a [PhysdResult]. A body is given as its node or its id, and a vector as a [Vector3] or a
## [Vector2].
## [codeblock]
## var ray := await world.intersect_ray(muzzle, muzzle + aim * 100)
## if ray.ok and ray.value:
##     world.apply_impulse(ray.value.collider, aim * 5, ray.value.position)
## [/codeblock]

## The world is mirrored.
signal started
## It could not start, or has gone. After [method stop], [param reason] is OK.
signal stopped(reason: PhysdResult)
## The stream broke. The nodes stay where they are while it is resumed.
signal connection_lost(problem: PhysdResult)
signal connection_restored
## A call failed. While nothing is connected to this, failures are logged as warnings.
signal call_failed(result: PhysdResult)
## A body has appeared in the mirror. [param node] may be null.
signal body_added(id: int, node: Node)
signal body_removed(id: int, node: Node)
## Two colliders touch. Exactly one [signal collision_ended] follows.
signal collision_started(collision: PhysdCollision)
signal collision_ended(collision: PhysdCollision)
## Two bodies touch, with however many colliders. If one is an area, that is [param node].
signal body_entered(node: Node, other: Node)
## They no longer touch. A node that has been freed is null.
signal body_exited(node: Node, other: Node)
## Any [code]Event[/code] of the world, such as a broken joint.
signal event_received(event: Dictionary)
signal _start_ended
signal _deferred

enum Mode {
	BUILD,  ## Makes a world from the scene, and deletes it when it stops.
	JOIN,  ## Mirrors a world that exists. A body moves the node whose path is its name.
}

const Bindings := preload("bindings.gd")
const EditSender := preload("edit_sender.gd")
const NodeMover := preload("node_mover.gd")
const Queries := preload("queries.gd")
const SceneLink := preload("../scene/scene_link.gd")
const Session := preload("../world/session.gd")
const Space := preload("../scene/space.gd")
const Touches := preload("touches.gd")
const Code := PhysdResult.Code
const ALL_LAYERS := 0xFFFFFFFF

## The daemon's web port.
@export var address := PhysdClient.DEFAULT_ADDRESS
@export var mode := Mode.BUILD
## The world to join or make. By default one that is made gets a name of its own.
@export var world_name := ""
## The node whose descendants are the bodies. By default it is this node's parent.
@export var scene_root: Node
## Calls [method start] when the node enters the tree.
@export var autostart := true
## How far the nodes are drawn behind the newest frame. Raise it on a network with jitter.
@export_range(0.0, 0.5, 0.005, "suffix:s") var interpolation_delay := 0.05
## The daemon deletes a world that was built once this game has been silent for this long.
@export_range(1.0, 600.0, 1.0, "or_greater", "suffix:s") var lease_seconds := 30.0

## It is not exported, so that no scene file holds it. By default it is the environment variable
## [code]PHYSD_TOKEN[/code].
var token := ""
## See [member PhysdClient.tls_options].
var tls_options := TLSOptions.client()
## An [code]Interest[/code], to mirror only a part of the world. It is read by [method start].
var interest := {}
## Takes a [code]Body[/code] that has no node in the scene, and returns a new node for it or null.
## By default such a body is shown as its colliders.
var node_factory: Callable
## The local copy of the world. It stays readable after the world has stopped.
var mirror := PhysdMirror.new()
## For any other call to the daemon. It is null before the first [method start].
var client: PhysdClient

var _session: Session
# These two are null for a world that was joined.
var _link: SceneLink
var _sender: EditSender
var _bindings: Bindings
var _mover := NodeMover.new()
var _touches := Touches.new(self)
var _is_starting := false
var _is_running := false
var _is_connected := true
var _wants_pause := false
var _is_tree_paused := false
var _drawn_usec := 0
# The texts of the notes that have been logged, as a set.
var _logged_notes := {}


func _init() -> void:
	_mover.placed.connect(_on_node_placed)


func _enter_tree() -> void:
	if autostart:
		# Commands from the _ready() of other nodes wait for this start.
		_is_starting = true
		_autostart.call_deferred()


func _exit_tree() -> void:
	stop()


func _process(_delta: float) -> void:
	# The daemon's clock is real time, whatever Engine.time_scale is.
	var now := Time.get_ticks_usec()
	if _is_running:
		mirror.advance_render_tick((now - _drawn_usec) / 1e6, interpolation_delay)
		_mover.move(mirror)
	_drawn_usec = now


func _physics_process(_delta: float) -> void:
	if _is_running and _is_connected and _link != null:
		_link.follow_nodes()
		_sender.poll_maps()


func _notification(what: int) -> void:
	if what in [NOTIFICATION_PAUSED, NOTIFICATION_UNPAUSED]:
		_is_tree_paused = what == NOTIFICATION_PAUSED
		if _session != null and mode == Mode.BUILD:
			set_paused(_wants_pause)


## Builds or joins the world, and returns once it is mirrored. It first stops any world before.
## With [param paused], a world that is built waits for [method set_paused] or [method step].
func start(paused := false) -> PhysdResult:
	if _session != null:
		stop()
	var root := scene_root if scene_root != null else get_parent()
	if not is_inside_tree() or not root.is_inside_tree():
		return _refused(Code.FAILED_PRECONDITION, "The node is not in the tree.")
	var session := _open_session(root)
	_wants_pause = paused
	_is_tree_paused = not can_process()
	var result := PhysdResult.success()
	if mode == Mode.BUILD:
		result = await _build(root)
	if result.ok:
		result = await session.watch(interest)
	if result.ok and mode == Mode.BUILD and not (paused or _is_tree_paused):
		result = await session.set_paused(false)
	if session != _session:
		return Session.closed() if result.ok else result
	if result.ok:
		_finish_start()
	else:
		_close(result)
	return result


## Stops mirroring, deletes a world that was built, and gives the bodies back to Godot's physics.
func stop() -> void:
	_close(PhysdResult.success())
	_mover.release_all()


func is_running() -> bool:
	return _is_running


## The world's name in the daemon, or an empty string while there is none.
func get_world_name() -> String:
	return _session.world if _session != null else ""


## The id of a node's body, or 0.
func get_body_id(node: Node) -> int:
	return _bindings.id_of(node) if _bindings != null and node != null else 0


## The node of a body, or null.
func get_body_node(id: int) -> Node:
	return _bindings.node_of(id) if _bindings != null else null


## What could not be carried over from the scene. Each has a [code]path[/code] and a
## [code]text[/code].
func get_notes() -> Array[Dictionary]:
	if _link == null:
		return []
	return _link.get_notes()


## Sends the properties that scripts have changed, such as a mass or a shape's size. Nodes that are
## added or removed, and the cells of maps, are sent without it. It reads the whole scene.
func sync() -> PhysdResult:
	if _sender != null:
		_sender.send_everything()
	var problem := await _wait_until_ready()
	if problem != null:
		return problem
	return _sender.last_result if _sender != null else PhysdResult.success()


## Applies a batch of [code]Command[/code]s, whole or not at all. [param options] are other fields
## of [code]ApplyCommandsRequest[/code]. Batches arrive in the order of the calls.
func apply(commands: Array, options := {}) -> PhysdResult:
	var problem := await _wait_until_ready()
	return _reported(problem if problem != null else await _session.apply(commands, options))


## [param point] is in global coordinates, and is by default the centre of mass.
func apply_impulse(body: Variant, impulse: Variant, point: Variant = null) -> PhysdResult:
	return await _command("apply_impulse", body, {"impulse": impulse, "point": point})


## In 2D [param angular] is a number. Whichever is null stays as it is.
func set_velocity(body: Variant, linear: Variant, angular: Variant = null) -> PhysdResult:
	var spin: Variant = Space.to_spin(angular) if angular is float or angular is int else angular
	return await _command("set_velocity", body, {"linear": linear, "angular": spin})


## [param to] is a global position, a [Transform3D] or a [Transform2D].
func teleport(body: Variant, to: Variant) -> PhysdResult:
	if to is Transform3D or to is Transform2D:
		var pose := Space.rigid_part(Space.to_3d(to), to is Transform2D)
		_mover.turn(_id_of(body), pose.basis)
		return await _command("teleport", body, Space.to_message(pose))
	return await _command("teleport", body, {"position": to})


## Walks a character body at [param velocity] until the next call. It takes the place of
## [code]move_and_slide()[/code]. In a world that was built, it also turns the body as its node is.
func move_character(body: Variant, velocity: Variant, jump_speed := 0.0) -> PhysdResult:
	var input := {"velocity": velocity, "jump_speed": jump_speed}
	return await _command("move_character", body, input.merged(_mover.facing_of(_id_of(body))))


## A world that was built is also paused while the scene tree is.
func set_paused(paused: bool) -> PhysdResult:
	var problem := await _wait_until_ready()
	if problem != null:
		return _reported(problem)
	_wants_pause = paused
	return _reported(await _session.set_paused(paused or _link != null and _is_tree_paused))


## Steps a paused world. The mirror follows a moment later.
func step(ticks := 1) -> PhysdResult:
	var problem := await _wait_until_ready()
	return _reported(problem if problem != null else await _session.step(ticks))


## Asks any [code]Query[/code], and gives its [code]QueryResult[/code] with the [code]tick[/code].
## Each hit also has its body's [code]node[/code]. It sees every batch that has been awaited.
func query(question: Dictionary) -> PhysdResult:
	var problem := await _wait_until_ready()
	var result := problem if problem != null else await _session.query(question)
	for hit: Dictionary in result.value.get("hits", []):
		hit.node = get_body_node(hit.body)
	return _reported(result)


## The value is empty if the ray hits no body. Otherwise it has [code]position[/code],
## [code]normal[/code], the body's node as [code]collider[/code], and [code]body_id[/code].
func intersect_ray(from: Variant, to: Variant, mask := ALL_LAYERS, exclude := []) -> PhysdResult:
	await _wait_until_ready()
	var result := await query(Queries.ray(from, to, _filter(mask, exclude)))
	if result.ok:
		var hits: Array = result.value.hits
		result.value = Queries.to_godot_hit(hits[0], mirror.settings.planar) if hits else {}
	return result


## The value's [code]hits[/code] are what a convex [Shape3D] or [Shape2D] overlaps, each as for
## [method intersect_ray]. The scale of [param transform] is not used.
func intersect_shape(
		shape: Resource, transform: Variant, mask := ALL_LAYERS, exclude := []
) -> PhysdResult:
	await _wait_until_ready()
	var overlap := Queries.overlap(shape, transform, _filter(mask, exclude))
	if overlap.is_empty():
		return _refused(Code.INVALID_ARGUMENT, "The shape must be solid and convex.")
	var result := await query(overlap)
	if result.ok:
		var to_godot_hit := Queries.to_godot_hit.bind(mirror.settings.planar)
		result.value = {"hits": result.value.hits.map(to_godot_hit)}
	return result


func _filter(mask: int, exclude: Array) -> Dictionary:
	var borrowed := _link.reader.borrowed_layers if _link != null else 0
	var ids := exclude.map(_id_of).filter(func(id: int) -> bool: return id != 0)
	return {"mask": mask & ~borrowed, "excluded_bodies": ids}


func _id_of(body: Variant) -> int:
	if body is int:
		return body
	return get_body_id(body) if is_instance_valid(body) and body is Node else 0


func _command(kind: String, body: Variant, fields: Dictionary) -> PhysdResult:
	var problem := await _wait_until_ready()
	if problem != null:
		return _reported(problem)
	var message := {"id": _id_of(body)}
	if message.id == 0:
		return _refused(Code.NOT_FOUND, "%s is not a body of this world." % [body])
	for field: String in fields:
		if fields[field] != null:
			message[field] = fields[field]
	return _reported(await _session.apply([{kind: message}]))


func _refused(code: Code, text: String) -> PhysdResult:
	return _reported(PhysdResult.failure(code, text))


func _reported(result: PhysdResult) -> PhysdResult:
	if result.ok or result.code == Code.CANCELLED:
		return result
	if call_failed.has_connections():
		call_failed.emit(result)
	elif _is_connected or not result.is_connection_error():
		push_warning("physd: %s" % result)
	return result


# Waits until the world has started and has the nodes that were added so far. Returns null then.
func _wait_until_ready() -> PhysdResult:
	var is_sent := false
	while not is_sent:
		while _is_starting:
			await _start_ended
		is_sent = _sender == null or await _sender.wait()
	if _is_running:
		return null
	return PhysdResult.failure(Code.FAILED_PRECONDITION, "The world is not running.")


func _autostart() -> void:
	if _session == null and autostart and is_inside_tree():
		start()
	elif _session == null:
		_close(PhysdResult.success())


func _open_session(root: Node) -> Session:
	client = PhysdClient.new(address, token)
	client.tls_options = tls_options
	var is_named := world_name or mode == Mode.JOIN
	_session = Session.new(client, world_name if is_named else Session.unique_name(root.name))
	_session.frame_taken.connect(_on_frame_taken)
	_session.connection_changed.connect(_on_connection_changed)
	_session.ended.connect(_close)
	mirror = _session.mirror
	_bindings = Bindings.new(self, root, mirror, _mover)
	_bindings.factory = node_factory
	_bindings.bound.connect(body_added.emit)
	_bindings.unbound.connect(body_removed.emit)
	_link = null
	_is_connected = true
	_is_starting = true
	_logged_notes.clear()
	return _session


func _build(root: Node) -> PhysdResult:
	var link := SceneLink.new(_session, root, true)
	var session := _session
	# Nodes such as CSG shapes finish building themselves in deferred calls.
	_deferred.emit.call_deferred()
	await _deferred
	if session != _session or not is_instance_valid(root):
		return Session.closed()
	_link = link
	_link.scene_read.connect(_on_scene_read)
	_sender = EditSender.new(link, root, self)
	_sender.node_changed.connect(_mover.hold)
	_sender.answered.connect(_on_edits_answered)
	return await link.create(lease_seconds)


func _finish_start() -> void:
	_is_starting = false
	_is_running = true
	_log_new_notes()
	if _sender != null:
		_sender.start()
	_start_ended.emit()
	if _is_running:
		started.emit()


# The bodies stay held, so that Godot's physics does not take over unnoticed after a failure. With
# `will_restart`, the calls that have not been made yet wait for the next world.
func _close(reason: PhysdResult, will_restart := false) -> void:
	var session := _session
	var sender := _sender
	_session = null
	_sender = null
	_is_running = false
	_is_starting = will_restart
	if session != null:
		session.close()
		_touches.end_all(mirror.tick)
		_bindings.clear()
	_deferred.emit()
	_start_ended.emit()
	if sender != null:
		sender.close()
	if session != null:
		stopped.emit(_reported(reason))


func _on_scene_read() -> void:
	_bindings.take_scene(_link.latest)


func _on_node_placed(id: int, pose: Transform3D) -> void:
	var command := {"teleport": Space.to_message(pose).merged({"id": id})}
	var result := await apply([command], {"skip_missing": true})
	_mover.resume(id, result.value.get("tick", 0))


func _on_edits_answered(result: PhysdResult) -> void:
	if _link.needs_new_world():
		_close(PhysdResult.success(), true)
		if _is_starting and _session == null:
			start(_wants_pause)
	else:
		_log_new_notes()
		_reported(result)


# A note is logged for the first node that has it, and not again for each that is added later.
func _log_new_notes() -> void:
	var known := _logged_notes.duplicate()
	var lines := PackedStringArray()
	for note in get_notes():
		_logged_notes[note.text] = true
		if not known.has(note.text):
			lines.append("%s: %s" % [note.path, note.text])
	if lines:
		push_warning("physd cannot carry over all of the scene:\n" + "\n".join(lines))


func _on_connection_changed(problem: PhysdResult) -> void:
	_is_connected = problem == null
	if _is_connected:
		# Edits may have failed in the gap.
		if _sender != null:
			_sender.send_everything()
		connection_restored.emit()
	else:
		connection_lost.emit(problem)


func _on_frame_taken(frame: Dictionary, events: Array) -> void:
	var session := _session
	var bindings := _bindings
	bindings.add_bodies(frame)
	for event: Dictionary in events:
		if session != _session:
			return
		_touches.take(event)
		event_received.emit(event)
	_touches.finish(frame)
	bindings.remove_bodies(frame)
