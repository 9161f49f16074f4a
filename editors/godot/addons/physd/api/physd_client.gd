@tool
class_name PhysdClient
extends RefCounted
## Makes any call of the daemon's API, over gRPC-Web.
##
## Messages are Dictionaries with the field names of the protos, and enums are the names of their
## values. Vectors and rotations are [Vector3] and [Quaternion], and a [Vector2] is accepted too.
## [codeblock]
## var client := PhysdClient.new("http://127.0.0.1:8080")
## var result := await client.request("ListWorlds")
## print(result.value.worlds if result.ok else result.message)
## [/codeblock]

const Schema := preload("schema.gd")
const Code := PhysdResult.Code
const DEFAULT_ADDRESS := "http://127.0.0.1:8080"
# An address that was copied from a browser may have a query or a fragment, which are ignored.
const ADDRESS_PATTERN := (
		r"(?i)^(?:(?<scheme>https?)://)?(?<host>[\w.-]+|\[[\da-f:.]+\])(?::(?<port>[1-9]\d{0,4}))?"
		+ r"/*(?<path>(?<=/)[^?#]+)?(?:[?#].*)?$"
)
# The daemon closes a connection that has been idle for 30 seconds.
const LONGEST_IDLE_MSEC := 15_000
const MOST_IDLE_CONNECTIONS := 4

## For an [code]https[/code] address. By default the system's authorities are trusted.
var tls_options := TLSOptions.client()
## A call fails once the daemon has been silent for this long.
var timeout_seconds := 30.0

var _address: String
var _token: String
var _url: RegExMatch
# Open connections, each with the time at which its last call ended.
var _idle: Dictionary[HTTPClient, int] = {}


## [param address] is the daemon's web port. An empty [param token] stands for the environment
## variable [code]PHYSD_TOKEN[/code].
func _init(address := DEFAULT_ADDRESS, token := "") -> void:
	_address = address.strip_edges()
	_token = token.strip_edges()
	if _token.is_empty():
		_token = OS.get_environment("PHYSD_TOKEN").strip_edges()
	_url = RegEx.create_from_string(ADDRESS_PATTERN).search(_address)


## Makes a call that has one response, such as [code]"GetWorld"[/code].
func request(method: String, message := {}) -> PhysdResult:
	if Schema.METHODS.has(method) and Schema.METHODS[method].streams:
		return PhysdResult.failure(Code.INVALID_ARGUMENT, "%s streams, so use open()." % method)
	return await open(method, message).wait()


## Starts any call. If the arguments are bad, it is over when this returns.
func open(method: String, message := {}) -> PhysdCall:
	var rpc := PhysdCall.new()
	var mistake := _find_mistake(method)
	if mistake:
		rpc._fail(Code.INVALID_ARGUMENT, mistake)
		return rpc
	var http := _connect()
	rpc.timeout_seconds = timeout_seconds
	rpc._headers = _headers_for(message)
	rpc.finished.connect(_keep_connection.bind(http).unbind(1))
	rpc._start(http, _address, method, message)
	return rpc


func _find_mistake(method: String) -> String:
	if _url == null or int(_url.get_string("port")) > 0xFFFF:
		return 'The address must look like %s, but is "%s".' % [DEFAULT_ADDRESS, _address]
	var path := _url.get_string("path")
	if path:
		return 'The address must end with its port, but has the path "/%s".' % path
	if RegEx.create_from_string("[^ -~]").search(_token):
		return "The token must be one line of printable ASCII."
	if not Schema.METHODS.has(method):
		return 'The web port has no call named "%s".' % method
	return ""


func _headers_for(message: Dictionary) -> PackedStringArray:
	var headers := PackedStringArray(["Content-Type: application/grpc-web+proto"])
	if _token:
		headers.append("Authorization: Bearer " + _token)
	# In a fleet a world's name starts with its shard, by which the proxy routes the call.
	var world := str(message.get("world", message.get("name", "")))
	if message.get("worlds") is Array and message.worlds:
		world = str(message.worlds[0])
	if "/" in world and world.get_slice("/", 0).is_valid_int():
		headers.append("physd-shard: " + world.get_slice("/", 0))
	return headers


func _connect() -> HTTPClient:
	for http: HTTPClient in _idle.keys():
		var is_recent := Time.get_ticks_msec() - _idle[http] < LONGEST_IDLE_MSEC
		_idle.erase(http)
		if is_recent and http.poll() == OK:
			return http
	var fresh := HTTPClient.new()
	var port := _url.get_string("port")
	var host := _url.get_string("host").to_lower().trim_prefix("[").trim_suffix("]")
	var tls := tls_options if _url.get_string("scheme").to_lower() == "https" else null
	fresh.connect_to_host(host, int(port) if port else -1, tls)
	return fresh


func _keep_connection(http: HTTPClient) -> void:
	if http.get_status() == HTTPClient.STATUS_CONNECTED and _idle.size() < MOST_IDLE_CONNECTIONS:
		_idle[http] = Time.get_ticks_msec()
