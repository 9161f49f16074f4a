extends Node
## Passes TCP connections on to a daemon's web port, and breaks them on request.

var address: String
## While it is set, new connections are closed at once.
var is_down := false
## The connection of the next batch is closed when the daemon answers it.
var loses_next_answer := false

var _server := TCPServer.new()
var _port: int
var _links := []


func _init(daemon_address: String):
	_port = int(daemon_address.get_slice(":", 2))
	_server.listen(0, "127.0.0.1")
	address = "http://127.0.0.1:%d" % _server.get_local_port()


func cut():
	_links.clear()


func _process(_delta):
	while _server.is_connection_available():
		var link := {"client": _server.take_connection(), "daemon": StreamPeerTCP.new(), "doomed": false}
		if not is_down:
			link.daemon.connect_to_host("127.0.0.1", _port)
			_links.append(link)
	_links = _links.filter(_pass_on)


func _pass_on(link) -> bool:
	for peer in [link.client, link.daemon]:
		peer.poll()
		if peer.get_status() != StreamPeerTCP.STATUS_CONNECTED:
			return peer.get_status() == StreamPeerTCP.STATUS_CONNECTING
	var request: PackedByteArray = link.client.get_data(link.client.get_available_bytes())[1]
	if loses_next_answer and "/ApplyCommands" in request.get_string_from_ascii():
		loses_next_answer = false
		link.doomed = true
	link.daemon.put_data(request)
	var answer: PackedByteArray = link.daemon.get_data(link.daemon.get_available_bytes())[1]
	if link.doomed and answer:
		return false
	link.client.put_data(answer)
	return true
