@tool
extends Node
## Keeps a world in step with the scene that is open in the editor, and has it drawn there.

## [member problem], [member notes] or whether it is active has changed.
signal changed
## A body has entered or left an area. Both are given by their node paths.
signal area_crossed(area: String, body: String, entered: bool, tick: int)

const BodyPairs := preload("../world/body_pairs.gd")
const Painter := preload("painter.gd")
const SceneLink := preload("../scene/scene_link.gd")
const Session := preload("../world/session.gd")
const Code := PhysdResult.Code
const LEASE_SECONDS := 30.0
const DELAY_SECONDS := 0.05
const RETRY_MSEC := 1000
# Godot has no signal for every edit, so the scene is read again and again. Reading takes at most
# this share of the editor's time, unless an undoable edit asks for it.
const READING_SHARE := 0.05
const LEAST_READING_INTERVAL_MSEC := 100
# Trying again cannot mend these.
const FATAL: Array[Code] = [Code.UNAUTHENTICATED, Code.PERMISSION_DENIED, Code.CANCELLED]

var painter := Painter.new()
## Null while there is no world.
var session: Session
var link: SceneLink
## Why the world is not in step with the scene, or null.
var problem: PhysdResult
var notes: Array[Dictionary] = []
var paused := false

var _root: Node
var _client: PhysdClient
var _pairs: BodyPairs
var _is_busy := false
var _is_connected := true
var _began_msec := 0
var _next_msec := 0


func _init() -> void:
	add_child(painter)


func _exit_tree() -> void:
	stop()


func _process(delta: float) -> void:
	if is_active() and not _is_busy and _is_connected and Time.get_ticks_msec() >= _next_msec:
		_catch_up()
	if is_live():
		if _is_connected:
			link.follow_nodes()
		session.mirror.advance_render_tick(delta, DELAY_SECONDS)
		painter.paint(session.mirror)


## Previews [param root] until [method stop], or until its scene is switched or closed.
func start(root: Node, client: PhysdClient) -> void:
	stop()
	_root = root
	_client = client
	_root.tree_exiting.connect(stop)
	changed.emit()


func stop() -> void:
	if _root != null:
		_root.tree_exiting.disconnect(stop)
	_root = null
	paused = false
	problem = null
	notes = []
	restart()


## Makes the world anew from the scene.
func restart() -> void:
	var old := session
	session = null
	link = null
	_is_busy = false
	_is_connected = true
	_next_msec = 0
	if old != null:
		old.close()
	painter.clear()
	changed.emit()


func is_active() -> bool:
	return _root != null


## Whether a world is being shown.
func is_live() -> bool:
	return session != null and session.mirror.epoch != 0


func set_paused(value: bool) -> void:
	paused = value
	if is_live():
		session.set_paused(value)
	changed.emit()


func step() -> void:
	if is_live():
		set_paused(true)
		session.step(1)


## Reads the scene in the next frame.
func notice_edit() -> void:
	_next_msec = 0


func _catch_up() -> void:
	var is_new := session == null
	if is_new:
		_open_session()
	var own_session := session
	var own_link := link
	_is_busy = true
	_began_msec = Time.get_ticks_msec()
	var result: PhysdResult
	if is_new:
		result = await _create(own_session, own_link)
	else:
		result = await own_link.send_edits()
	if own_session != session:
		return
	_is_busy = false
	_show(result if _is_connected else problem, own_link.get_notes())
	if result.code in FATAL:
		stop()
		_show(result, [])
	elif not result.ok and (is_new or own_link.needs_new_world()):
		_retry()


func _create(own_session: Session, own_link: SceneLink) -> PhysdResult:
	var result := await own_link.create(LEASE_SECONDS)
	if result.ok:
		result = await own_session.watch()
	if result.ok and not paused:
		result = await own_session.set_paused(false)
	return result


func _open_session() -> void:
	session = Session.new(_client, Session.unique_name(_root.name))
	session.frame_taken.connect(_on_frame_taken)
	session.connection_changed.connect(_on_connection_changed)
	session.ended.connect(_on_ended)
	_pairs = BodyPairs.new()
	link = SceneLink.new(session, _root, false)
	link.scene_read.connect(_on_scene_read)


func _retry() -> void:
	var wait := maxi(_next_msec, Time.get_ticks_msec() + RETRY_MSEC)
	restart()
	_next_msec = wait


func _show(result: PhysdResult, new_notes: Array[Dictionary]) -> void:
	var new_problem: PhysdResult = null if result == null or result.ok else result
	if str(new_problem) != str(problem) or new_notes != notes:
		problem = new_problem
		notes = new_notes
		changed.emit()


func _on_scene_read() -> void:
	painter.take_scene(link.latest)
	painter.paint(session.mirror)
	var now := Time.get_ticks_msec()
	_next_msec = now + maxi(LEAST_READING_INTERVAL_MSEC, int((now - _began_msec) / READING_SHARE))


func _on_connection_changed(new_problem: PhysdResult) -> void:
	_is_connected = new_problem == null
	_show(new_problem, notes)


func _on_ended(reason: PhysdResult) -> void:
	if reason.code in FATAL:
		stop()
	else:
		_retry()
	_show(reason, notes)


func _on_frame_taken(frame: Dictionary, events: Array) -> void:
	# A reset in the viewer goes back to a scene that may since have been edited.
	if frame.whole == "WHOLE_REASON_RESTORED":
		restart()
		return
	for event: Dictionary in events:
		_report_parted(event.tick - 1)
		var is_start := event.has("collision_started") and _pairs.start(event)
		if is_start or event.has("collision_ended") and _pairs.end(event, session.mirror, event):
			_report_crossing(event)
	_report_parted(frame.tick)


func _report_parted(tick: int) -> void:
	for event: Dictionary in _pairs.take_parted(tick):
		_report_crossing(event)


func _report_crossing(event: Dictionary) -> void:
	var pair: Dictionary = event.get("collision_started", event.get("collision_ended"))
	if event.synthetic or not pair.sensor:
		return
	var scene := link.latest
	for ids: Array in [[pair.body_a, pair.body_b], [pair.body_b, pair.body_a]]:
		if scene.bodies.has(ids[0]) and scene.bodies.has(ids[1]) and scene.is_simulated(ids[1]):
			var entered := event.has("collision_started")
			area_crossed.emit(
					scene.bodies[ids[0]].name, scene.bodies[ids[1]].name, entered, event.tick
			)
