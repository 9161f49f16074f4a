@tool
extends RefCounted
## Makes a world's calls one at a time, so that they arrive in order.
##
## A round trip takes at least a frame. So batches that wait together travel as one, and so do
## queries. If such a call is refused, each of its parts is made alone and gets its own answer.

const Code := PhysdResult.Code
# The list that can be joined in each kind of request.
const LISTS := {"ApplyCommands": "commands", "QueryWorld": "queries"}
const MOST_JOINED := 1000
# The daemon remembers a batch's request id for 30 seconds.
const RETRY_MSEC := 25_000

var _client: PhysdClient
var _waiting: Array[Entry] = []
# The entries whose callers still wait, as a set.
var _unanswered := {}
var _busy := false


func _init(client: PhysdClient) -> void:
	_client = client


## Hex digits that no other client will choose, as for a batch's request id.
static func random_id() -> String:
	return Crypto.new().generate_random_bytes(16).hex_encode()


func request(method: String, message: Dictionary) -> PhysdResult:
	var entry := Entry.new()
	entry.method = method
	entry.message = message.duplicate(true)
	_waiting.append(entry)
	_unanswered[entry] = true
	if not _busy:
		_busy = true
		_drain.call_deferred(self)
	return await entry.answered


## Gives all who wait [param result] now. Their calls are still made.
func stop_waiting(result: PhysdResult) -> void:
	for entry: Entry in _unanswered.keys():
		_answer(entry, result)


func _answer(entry: Entry, result: PhysdResult) -> void:
	if _unanswered.erase(entry):
		entry.answered.emit(result)


# The argument is the queue itself, which must not be freed until every call has been made.
func _drain(_keep_alive: RefCounted) -> void:
	while _waiting:
		var group := _next_group()
		if group.size() > 1 and await _send_joined(group):
			continue
		for entry in group:
			_answer(entry, await _send(entry.method, entry.message))
	_busy = false


func _next_group() -> Array[Entry]:
	var count := 1
	var items := _waiting[0].item_count()
	while count < _waiting.size() and _waiting[0].can_join(_waiting[count]):
		items += _waiting[count].item_count()
		if items > MOST_JOINED:
			break
		count += 1
	var group := _waiting.slice(0, count)
	_waiting = _waiting.slice(count)
	return group


# Returns false if the call was refused, which changes nothing.
func _send_joined(group: Array[Entry]) -> bool:
	var list: String = LISTS[group[0].method]
	var joined := group[0].message.merged({list: []}, true)
	for entry in group:
		joined[list].append_array(entry.message[list])
	var result := await _send(group[0].method, joined)
	if not (result.ok or result.is_connection_error() or result.code == Code.CANCELLED):
		return false
	var first := 0
	for entry in group:
		var end := first + entry.item_count()
		_answer(entry, _share_of(result, first, end) if result.ok else result)
		first = end
	return true


static func _share_of(result: PhysdResult, first: int, end: int) -> PhysdResult:
	var results: Array = result.value.results.slice(first, end)
	return PhysdResult.success(result.value.merged({"results": results}, true))


# A batch whose connection broke is sent again, which its request id makes safe.
func _send(method: String, message: Dictionary) -> PhysdResult:
	if method != "ApplyCommands":
		return await _client.request(method, message)
	var batch := message.merged({"request_id": random_id()})
	var deadline := Time.get_ticks_msec() + RETRY_MSEC
	var rpc := _client.open(method, batch)
	while (await rpc.wait()).code == Code.UNAVAILABLE and rpc.was_sent:
		if Time.get_ticks_msec() > deadline:
			break
		rpc = _client.open(method, batch)
	return rpc.result


class Entry:
	signal answered(result: PhysdResult)

	var method: String
	var message: Dictionary

	func item_count() -> int:
		return message[LISTS[method]].size() if LISTS.has(method) else 0

	# Batches with other options are never joined, since an option speaks of the whole batch.
	func can_join(other: Entry) -> bool:
		var list: String = LISTS.get(method, "")
		if list.is_empty() or other.method != method:
			return false
		var options := message.merged({list: []}, true)
		var is_plain := options.size() == 2 + int(options.has("skip_missing"))
		return is_plain and options == other.message.merged({list: []}, true)
