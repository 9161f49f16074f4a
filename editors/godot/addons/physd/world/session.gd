@tool
extends RefCounted
## The connection to one world: its mirror, its calls and, if it made the world, its lease.

## The mirror has taken [param frame]. [param events] include the synthetic ones.
signal frame_taken(frame: Dictionary, events: Array)
## The stream has broken and is being resumed, or with a null [param problem] is back.
signal connection_changed(problem: PhysdResult)
## The world is gone, or may no longer be watched.
signal ended(reason: PhysdResult)
# The world has been made, or its first frame has come.
signal _opened(result: PhysdResult)
# The session has closed, and the world that it made has been deleted.
signal _name_freed

const CallQueue := preload("call_queue.gd")
const Code := PhysdResult.Code
const RECONNECT_MSEC := 500
# A quiet stream has a heartbeat at least every 10 seconds.
const LONGEST_SILENCE_SECONDS := 15.0
const LONGEST_RENEWAL_MSEC := 2000
# A proxy may end a broken stream with any of these.
const RESUMABLE: Array[Code] = [
	Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED, Code.UNKNOWN, Code.INTERNAL, Code.RESOURCE_EXHAUSTED
]

# The closed sessions whose worlds may still exist, each with the name that it asked for.
static var _closing := {}

var mirror := PhysdMirror.new()
var world: String
var client: PhysdClient
var is_open := true

var _tree := Engine.get_main_loop() as SceneTree
var _writes: CallQueue
var _queries: CallQueue
var _watch_request: Dictionary
var _stream: PhysdCall
var _is_broken := false
var _reconnect_at := 0
# The epoch of the world that this session made, or 0.
var _own_epoch := 0
var _is_creating := false
var _renewal: PhysdCall
var _renewal_msec := 0
var _renew_at := 0


func _init(daemon: PhysdClient, name: String) -> void:
	client = daemon
	world = name
	_writes = CallQueue.new(client)
	_queries = CallQueue.new(client)
	_tree.process_frame.connect(_poll)


## A name that no other world has, made from [param hint].
static func unique_name(hint: String) -> String:
	var words := RegEx.create_from_string("[^A-Za-z0-9]+").sub(hint, "-", true).left(64)
	return "godot-%s-%s" % [words.to_lower(), CallQueue.random_id().left(8)]


## Makes the world, paused so that no event comes before [method watch].
func create(scene: Dictionary, lease_seconds: float) -> PhysdResult:
	var message := {"name": world, "scene": scene, "paused": true, "lease_seconds": lease_seconds}
	_renewal_msec = mini(LONGEST_RENEWAL_MSEC, int(lease_seconds * 1000 / 4))
	_is_creating = true
	_create.call_deferred(message, self)
	return await _opened


## Starts the stream, and returns once the mirror has its first frame.
func watch(interest := {}) -> PhysdResult:
	# With a frame at each tick, the mirror knows the time while nothing moves.
	_watch_request = {"worlds": [world], "include_velocities": true, "idle_ticks": true}
	if interest:
		_watch_request.interest = interest.duplicate(true)
	if not is_open:
		return closed()
	return await _opened


## The batch is applied after all that were given before it.
func apply(commands: Array, options := {}) -> PhysdResult:
	return await _write("ApplyCommands", {"world": world, "commands": commands}.merged(options))


func set_paused(paused: bool) -> PhysdResult:
	return await _write("PauseWorld" if paused else "ResumeWorld", {"name": world})


func step(ticks: int) -> PhysdResult:
	return await _write("StepWorld", {"name": world, "ticks": ticks, "view": "STEP_VIEW_NONE"})


func _write(method: String, message: Dictionary) -> PhysdResult:
	return await _writes.request(method, message) if is_open else closed()


## Returns one `QueryResult` with its `tick`, or that query's failure.
func query(question: Dictionary) -> PhysdResult:
	var result := await _queries.request("QueryWorld", {"world": world, "queries": [question]})
	if not result.ok:
		return result
	var answer: Dictionary = result.value.results[0]
	if answer.code != Code.OK:
		return PhysdResult.failure(answer.code, answer.message, answer.get("error", {}))
	return PhysdResult.success(answer.merged({"tick": result.value.tick}))


## Stops watching, and deletes the world if this session made it. All who wait are answered before
## it returns, since they could not be resumed once the node that they called has been freed.
func close() -> void:
	if not is_open:
		return
	is_open = false
	_tree.process_frame.disconnect(_poll)
	if _stream != null:
		_stream.cancel()
	_closing[self] = world
	if not _is_creating:
		_delete_own_world()
	_opened.emit(closed())
	_writes.stop_waiting(closed())
	_queries.stop_waiting(closed())


static func closed() -> PhysdResult:
	return PhysdResult.failure(Code.CANCELLED, "The world was stopped.")


# A scene that is reloaded asks for its world's name again, so this waits until that is free. A
# world that is made after the session has closed is deleted at once.
func _create(message: Dictionary, _keep_alive: RefCounted) -> void:
	while is_open and _closing.find_key(world) != null:
		await _closing.find_key(world)._name_freed
	var result := await client.request("CreateWorld", message) if is_open else closed()
	_is_creating = false
	if result.ok:
		world = result.value.world.name
		_own_epoch = result.value.world.epoch
	if is_open:
		_opened.emit(result)
	else:
		_delete_own_world()


func _delete_own_world() -> void:
	var _keep_alive := self  # physd_call.gd explains this.
	if _own_epoch != 0:
		await client.request("DeleteWorld", {"name": world, "epoch": _own_epoch})
	_closing.erase(self)
	_name_freed.emit()


func _poll() -> void:
	var now := Time.get_ticks_msec()
	if _own_epoch != 0 and now >= _renew_at and (_renewal == null or _renewal.result != null):
		_renew_at = now + _renewal_msec
		_renewal = client.open("RenewLease", {"world": world, "epoch": _own_epoch})
	if _watch_request and _stream == null and now >= _reconnect_at:
		_open_stream()


func _open_stream() -> void:
	if mirror.epoch != 0:
		var cursor := {"world": world, "epoch": mirror.epoch, "sequence": mirror.sequence}
		_watch_request.cursors = [cursor]
	_reconnect_at = Time.get_ticks_msec() + RECONNECT_MSEC
	_stream = client.open("WatchWorlds", _watch_request)
	_stream.timeout_seconds = LONGEST_SILENCE_SECONDS
	_stream.message_received.connect(_on_message_received)
	_on_stream_finished(await _stream.wait())


func _on_message_received(message: Dictionary) -> void:
	var _keep_alive := self  # physd_call.gd explains this.
	if _is_broken:
		_is_broken = false
		connection_changed.emit(null)
	for frame: Dictionary in message.frames:
		if is_open:
			_take(frame)


func _take(frame: Dictionary) -> void:
	if _own_epoch != 0 and frame.whole == "WHOLE_REASON_RESTORED":
		_own_epoch = frame.epoch
	# Another epoch means that another world has the name, and that one must be left alone.
	if frame.deleted or _own_epoch != 0 and frame.epoch != _own_epoch:
		_own_epoch = 0
		if frame.deleted:
			frame_taken.emit(frame, mirror.take(frame))
		_end(PhysdResult.failure(Code.NOT_FOUND, 'The world "%s" no longer exists.' % world))
		return
	frame_taken.emit(frame, mirror.take(frame))
	_opened.emit(PhysdResult.success() if is_open else closed())


func _on_stream_finished(result: PhysdResult) -> void:
	var _keep_alive := self  # physd_call.gd explains this.
	_stream = null
	if not is_open:
		return
	if mirror.epoch == 0 or result.code not in RESUMABLE:
		_end(result)
	elif not _is_broken:
		_is_broken = true
		connection_changed.emit(result)


func _end(reason: PhysdResult) -> void:
	if is_open:
		_opened.emit(reason)
	# Whoever waited for the first frame may have closed the session.
	if is_open:
		ended.emit(reason)
		close()
