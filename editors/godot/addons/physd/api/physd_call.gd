@tool
class_name PhysdCall
extends RefCounted
## One gRPC-Web call that is under way. [method PhysdClient.open] makes it.
##
## It advances in each process frame, even while the tree is paused, and never waits for the
## network. Worker threads encode a scene and decode large responses.

## A response has arrived. A frame that came in parts arrives joined, in [code]frames[/code].
signal message_received(message: Dictionary)
## The call is over. [member PhysdResult.value] is its last response.
signal finished(result: PhysdResult)

const Decoder := preload("decoder.gd")
const Encoder := preload("encoder.gd")
const Schema := preload("schema.gd")
const Trailers := preload("trailers.gd")
const Code := PhysdResult.Code
const SERVICE_PATH := "/physd.v1.WorldService/"
# Each message follows a byte of flags and four of length.
const HEADER_BYTES := 5
const TRAILER_FLAG := 0x80
const LARGEST_ON_MAIN_THREAD := 16 << 10
const BUDGET_USEC := 4000

# Keeps alive the calls that nobody waits for.
static var _under_way := {}
static var _is_quitting := false

## Null until the call is over.
var result: PhysdResult
## Whether the request may have reached the daemon.
var was_sent := false
## The call fails once the daemon has been silent for this long.
var timeout_seconds := 30.0

var _tree := Engine.get_main_loop() as SceneTree
var _http: HTTPClient
var _address: String
var _method: String
var _headers: PackedStringArray
var _request := PackedByteArray()
var _has_headers := false
var _input := PackedByteArray()
var _frame_parts := PackedByteArray()
var _last_message := {}
var _status: PhysdResult
var _heard_msec := Time.get_ticks_msec()
var _task := -1
var _task_output: Variant
var _after_task: Callable


## Returns the result, once there is one.
func wait() -> PhysdResult:
	if result == null:
		await finished
	return result


## Ends the call with [constant PhysdResult.CANCELLED]. The daemon may already have made it.
func cancel() -> void:
	_fail(Code.CANCELLED, "The call was cancelled.")


func _start(http: HTTPClient, address: String, method: String, request: Dictionary) -> void:
	if _is_quitting or _tree == null or _tree.root == null:
		cancel()
		return
	_http = http
	_address = address
	_method = method
	_under_way[self] = true
	_tree.process_frame.connect(_poll)
	_tree.root.tree_exiting.connect(_on_quit)
	var job := _encode.bind(request.duplicate(true), Schema.METHODS[method].request)
	_work(method == "CreateWorld", job, _take_request)
	# The request leaves at once if it can, since this may be the game's last frame. Nothing is read
	# yet, because the caller has not connected to the signals.
	if result == null and _task < 0:
		_http.poll()
		if _http.get_status() == HTTPClient.STATUS_CONNECTED:
			_send()


func _on_quit() -> void:
	var _keep_alive := self
	_is_quitting = true
	cancel()


func _poll() -> void:
	# Godot frees a RefCounted object when its last reference goes, even while one of its methods
	# is running or awaiting. A handler of a signal may drop that reference, so a method that must
	# reach its end holds one of its own.
	var _keep_alive := self
	var deadline := Time.get_ticks_usec() + BUDGET_USEC
	while result == null and _advance():
		_heard_msec = Time.get_ticks_msec()
		if Time.get_ticks_usec() > deadline:
			return
	if _task < 0 and Time.get_ticks_msec() - _heard_msec > timeout_seconds * 1000:
		var text := "The daemon at %s has not answered for %s seconds."
		_fail(Code.DEADLINE_EXCEEDED, text % [_address, timeout_seconds])


# Does the next thing that needs no waiting, and returns whether there was one.
func _advance() -> bool:
	if _task >= 0:
		return _collect_task()
	if _take_message():
		return true
	_http.poll()
	match _http.get_status():
		HTTPClient.STATUS_RESOLVING, HTTPClient.STATUS_CONNECTING, HTTPClient.STATUS_REQUESTING:
			return false
		HTTPClient.STATUS_CONNECTED when not was_sent:
			_send()
		_ when _http.has_response():
			_take_headers()
		HTTPClient.STATUS_BODY:
			var chunk := _http.read_response_body_chunk()
			_input.append_array(chunk)
			return not chunk.is_empty() or _http.get_status() != HTTPClient.STATUS_BODY
		_:
			_end()
	return true


func _send() -> void:
	was_sent = true
	_http.request_raw(HTTPClient.METHOD_POST, SERVICE_PATH + _method, _headers, _request)
	_http.poll()


func _take_headers() -> void:
	_has_headers = true
	var code := _http.get_response_code()
	var lines := _http.get_response_headers()
	_status = Trailers.to_result(lines)
	if _status == null and (code != 200 or "application/grpc-web" not in "\n".join(lines)):
		var text := "%s answered with HTTP status %d and not as physd's web port does."
		var from_proxy := code in [502, 503, 504]
		_fail(Code.UNAVAILABLE if from_proxy else Code.UNKNOWN, text % [_address, code])


func _take_message() -> bool:
	if _input.size() < HEADER_BYTES:
		return false
	var end := HEADER_BYTES + (_input[1] << 24 | _input[2] << 16 | _input[3] << 8 | _input[4])
	if _input.size() < end:
		return false
	var is_trailer := _input[0] & TRAILER_FLAG != 0
	var bytes := _input.slice(HEADER_BYTES, end)
	_input = _input.slice(end)
	if is_trailer:
		_status = Trailers.to_result(bytes.get_string_from_ascii().split("\r\n"))
	else:
		_decode_then(Schema.METHODS[_method].response, bytes, _take_response)
	return true


func _take_response(message: Dictionary) -> void:
	if not message.has("frame_part"):
		_last_message = message
		message_received.emit(message)
		return
	_frame_parts.append_array(message.frame_part.data)
	if message.frame_part.last:
		var bytes := _frame_parts
		_frame_parts = PackedByteArray()
		_decode_then("Frame", bytes, _take_joined_frame)


func _take_joined_frame(frame: Dictionary) -> void:
	_take_response({"frames": [frame]})


func _decode_then(type: String, bytes: PackedByteArray, then: Callable) -> void:
	_work(bytes.size() > LARGEST_ON_MAIN_THREAD, _decode.bind(type, bytes), then)


func _decode(type: String, bytes: PackedByteArray) -> Variant:
	var decoder := Decoder.new()
	var message := decoder.decode(type, bytes)
	if decoder.failed:
		return PhysdResult.failure(Code.INTERNAL, "%s sent a damaged %s." % [_address, type])
	return message


func _encode(request: Dictionary, type: String) -> Variant:
	var encoder := Encoder.new()
	var bytes := encoder.encode(type, request)
	if encoder.error:
		var info := {"metadata": {"field": encoder.error.get_slice(": ", 0)}}
		return PhysdResult.failure(Code.INVALID_ARGUMENT, encoder.error, info)
	return bytes


func _take_request(bytes: PackedByteArray) -> void:
	_request = PackedByteArray([0])
	for shift: int in [24, 16, 8, 0]:
		_request.append(bytes.size() >> shift & 0xFF)
	_request.append_array(bytes)


# Passes what `job` returns to `then`. A job fails the call by returning a PhysdResult.
func _work(on_worker: bool, job: Callable, then: Callable) -> void:
	_after_task = then
	if on_worker:
		_task = WorkerThreadPool.add_task(_run_job.bind(job))
	else:
		_run_job(job)
		_use_output()


func _run_job(job: Callable) -> void:
	_task_output = job.call()


func _collect_task() -> bool:
	if not WorkerThreadPool.is_task_completed(_task):
		return false
	WorkerThreadPool.wait_for_task_completion(_task)
	_task = -1
	_use_output()
	return true


func _use_output() -> void:
	if _task_output is PhysdResult:
		_finish(_task_output)
	else:
		_after_task.call(_task_output)


func _end() -> void:
	if _status != null:
		_finish(PhysdResult.success(_last_message) if _status.ok else _status)
	elif _http.get_status() == HTTPClient.STATUS_TLS_HANDSHAKE_ERROR:
		_fail(Code.UNAVAILABLE, "The TLS handshake with %s failed." % _address)
	elif was_sent and not _has_headers:
		var text := (
				"The connection to %s broke before any answer. If that always happens, it may be "
				+ "the daemon's gRPC port and not its web port, or it may need https://."
		)
		_fail(Code.UNAVAILABLE, text % _address)
	elif was_sent:
		_fail(Code.UNAVAILABLE, "The connection to the daemon at %s broke." % _address)
	else:
		var text := "No daemon answers at %s. Is `physd serve` running, with that web port?"
		_fail(Code.UNAVAILABLE, text % _address)


func _fail(code: Code, text: String) -> void:
	if result == null:
		if _http != null:
			_http.close()
		_finish(PhysdResult.failure(code, text))


func _finish(outcome: PhysdResult) -> void:
	result = outcome
	if _task >= 0:
		WorkerThreadPool.wait_for_task_completion(_task)
	finished.emit(result)
	if _http != null:
		_tree.root.tree_exiting.disconnect(_on_quit)
		_tree.process_frame.disconnect(_poll)
		_under_way.erase(self)
