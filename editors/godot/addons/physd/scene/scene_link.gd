@tool
extends RefCounted
## Builds a session's world from a scene, and sends it the scene's later edits.

## The scene has been read into [member latest], and nothing of it has been sent yet.
signal scene_read

const BodyReader := preload("body_reader.gd")
const CallQueue := preload("../world/call_queue.gd")
const Description := preload("description.gd")
const Difference := preload("difference.gd")
const Nodes := preload("nodes.gd")
const Session := preload("../world/session.gd")
const Space := preload("space.gd")
const Code := PhysdResult.Code
const MOST_TARGET_TICKS := 10

var reader := PhysdSceneReader.new()
## The scene as the world has it, or null before the world is made.
var sent: Description
## The scene as it was last read.
var latest: Description

var _session: Session
var _root: Node
# A batch whose answer was lost, with the description that it leads to. It is sent again.
var _unanswered := {}
var _refused_commands: Array[Dictionary] = []
var _refusal: PhysdResult
# The daemon's warnings, by the id of what they are about.
var _warnings := {}
# The last target of each body that follows its node.
var _targets := {}
var _target_tick := 0
var _is_sending_targets := false


func _init(session: Session, root: Node, nodes_move: bool) -> void:
	_session = session
	_root = root
	reader.nodes_move = nodes_move


func create(lease_seconds: float) -> PhysdResult:
	latest = reader.read(_root)
	scene_read.emit()
	var scene := latest.to_scene()
	var result := await _session.create(scene, lease_seconds)
	if result.ok:
		_accept(latest)
	return _with_node_paths(result, {"scene": scene}, latest)


## Reads the scene and sends what has changed, as one batch. Call it once at a time. See
## [method PhysdSceneReader.read] for [param only_marked].
func send_edits(only_marked := false) -> PhysdResult:
	if _unanswered:
		var repeated := await _send()
		if repeated.is_connection_error() or not _session.is_open:
			return repeated
	if not Nodes.is_in_tree(_root):
		return PhysdResult.failure(Code.FAILED_PRECONDITION, "The scene has left the tree.")
	latest = reader.read(_root, only_marked)
	scene_read.emit()
	if needs_new_world():
		return PhysdResult.failure(Code.FAILED_PRECONDITION, "The scene changed between 2D and 3D.")
	var commands := Difference.new(sent, latest, reader.nodes_move).commands
	if commands.is_empty():
		return PhysdResult.success()
	if commands == _refused_commands:
		return _refusal
	_unanswered = {"commands": commands, "description": latest, "request_id": CallQueue.random_id()}
	return await _send()


## Whether the scene has changed between 2D and 3D, which a world cannot do.
func needs_new_world() -> bool:
	return latest.planar != sent.planar


## Moves each kinematic body that its node has left behind.
func follow_nodes() -> void:
	if _is_sending_targets:
		return
	# A move lasts a little longer than the last one took to send, so that they join up.
	var ticks := clampi(_session.mirror.tick - _target_tick + 1, 1, MOST_TARGET_TICKS)
	var moves := _find_moves()
	_target_tick = _session.mirror.tick
	if moves.is_empty():
		return
	var commands := []
	for id: int in moves:
		commands.append({"set_kinematic_target": moves[id].merged({"id": id, "ticks": ticks})})
	var _keep_alive := self  # physd_call.gd explains this.
	_is_sending_targets = true
	if (await _session.apply(commands, {"skip_missing": true})).ok:
		for id: int in moves:
			if _targets.has(id):
				_targets[id] = moves[id]
	_is_sending_targets = false


## What could not be carried over or was approximated, each with a `path` and a `text`.
func get_notes() -> Array[Dictionary]:
	var notes: Array[Dictionary] = latest.notes.duplicate()
	# Many colliders of one map may have the same warning.
	var seen := {}
	for id: int in _warnings:
		var node: Variant = latest.node_of(id)
		if Nodes.is_in_tree(node) and not seen.has([node, _warnings[id]]):
			seen[[node, _warnings[id]]] = true
			notes.append({"path": latest.path_of(node), "text": _warnings[id]})
	return notes


func _send() -> PhysdResult:
	var batch := _unanswered
	var options := {"skip_missing": true, "request_id": batch.request_id}
	var result := await _session.apply(batch.commands, options)
	if result.is_connection_error():
		return result
	_unanswered = {}
	if result.ok:
		_forget_warnings(batch.commands)
		_accept(batch.description)
	result = _with_node_paths(result, batch, batch.description)
	_refused_commands.assign([] if result.ok else batch.commands)
	_refusal = result
	return result


func _accept(description: Description) -> void:
	var targets := {}
	for id in description.bodies:
		var body := description.bodies[id]
		if body.type == "BODY_TYPE_KINEMATIC" and not description.is_simulated(id):
			if _targets.has(id) and sent.bodies[id].get("attachment") == body.get("attachment"):
				targets[id] = _targets[id]
			elif body.has("attachment"):
				targets[id] = body.attachment_state.offset
			else:
				targets[id] = {"position": body.position, "rotation": body.rotation}
	_targets = targets
	sent = description


func _find_moves() -> Dictionary:
	var moves := {}
	for id: int in _targets:
		var carrier: int = sent.bodies[id].get("attachment", {}).get("parent", id)
		if not [sent.body_nodes[id], sent.body_nodes[carrier]].all(Nodes.is_in_tree):
			continue
		var node: Node = sent.body_nodes[id]
		var target := Space.to_message(Space.pose_of(node))
		if carrier != id:
			target = BodyReader.offset_in(sent.body_nodes[carrier], node)
		if not Space.is_same_value(target, _targets[id]):
			moves[id] = target
	return moves


# The daemon warns again of whatever is sent again, if the warning still holds.
func _forget_warnings(commands: Array) -> void:
	for command: Dictionary in commands:
		var kind: String = command.keys()[0]
		if kind.get_slice("_", 0) in ["add", "update", "remove"]:
			_warnings.erase(command[kind].get("id"))


# A warning starts with its subject, as in "collider 7 of body 5: ". An error starts with a path in
# the request, as in "commands[2].add_body.mass: ".
func _with_node_paths(result: PhysdResult, request: Dictionary, scene: Description) -> PhysdResult:
	for warning: String in result.value.get("warnings", []):
		var text := warning.substr(warning.find(": ") + 2)
		_warnings[int(warning.get_slice(" ", 1))] = text.left(1).to_upper() + text.substr(1) + "."
	var fault := _blame(result.message, request, scene)
	if fault:
		result.metadata.node = scene.path_of(fault.node)
		result.message = "%s: %s" % [result.metadata.node, fault.text]
	return result


# Follows the path at the start of a message to the last thing on it that came from a node.
static func _blame(message: String, request: Dictionary, scene: Description) -> Dictionary:
	var path := message.get_slice(": ", 0)
	var blame := {}
	var at: Variant = request
	for step in RegEx.create_from_string(r"[\w-]+").search_all(path):
		var key := step.get_string()
		if at is Array and key.is_valid_int() and int(key) < at.size():
			at = at[int(key)]
		elif at is Dictionary and at.has(key):
			at = at[key]
		else:
			break
		var node: Variant = _source_of(key, at, scene)
		if Nodes.is_in_tree(node) and Nodes.is_in_tree(scene.root):
			var rest := message.substr(step.get_end()).lstrip('"].: ')
			blame = {"node": node, "text": rest}
	return blame


static func _source_of(key: String, part: Variant, scene: Description) -> Variant:
	if part is not Dictionary:
		return null
	var shape_name: String = part.name if key == "add_shape" else key
	if scene.shapes.has(shape_name):
		for collider: Dictionary in scene.get_colliders():
			if collider.shape_name == shape_name:
				return scene.node_of(collider.id)
	return scene.node_of(part.get("id", 0))
