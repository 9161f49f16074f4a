@tool
extends RefCounted
## A real daemon on free ports. physctl reads it, so that no check relies on the add-on's codec.

var address := "http://127.0.0.1:0"
var grpc_address: String
var pid := 0

var _pipes: Dictionary


## A second start uses the same web port.
func start(flags := []):
	var program := OS.get_environment("PHYSD_BIN") + "/physd"
	var web := "--http=" + address.get_slice("://", 1)
	var command := ["--pdeathsig", "KILL", program, "serve", "--threads=1", "--listen=127.0.0.1:0", web]
	_pipes = OS.execute_with_pipe("setpriv", command + flags)
	pid = _pipes.pid
	grpc_address = _pipes.stdio.get_line().get_slice(" on ", 1)
	address = _pipes.stdio.get_line().get_slice(" at ", 1).trim_suffix("/")
	assert(address.contains("://127.0.0.1:"), "The daemon did not start.")
	return self


func kill():
	if pid != 0:
		OS.kill(pid)
	pid = 0


func send_signal(name: String):
	OS.execute("kill", ["-" + name, pid])


func physctl(arguments: Array) -> String:
	var output := []
	var program := OS.get_environment("PHYSD_BIN") + "/physctl"
	var status := OS.execute(program, arguments + ["--server=" + grpc_address], output, true)
	assert(status == 0, output[0])
	return output[0]


func has_world(name: String) -> bool:
	return '"%s"' % name in physctl(["list", "--json"])


## The world's bodies, by name, in Protobuf's JSON.
func bodies(world: String) -> Dictionary:
	var found := {}
	for body in JSON.parse_string(physctl(["export", world])).get("bodies", []):
		found[body.get("name", "")] = body
	return found


static func vector(json: Dictionary) -> Vector3:
	return Vector3(json.get("x", 0), json.get("y", 0), json.get("z", 0))


static func pose(body: Dictionary) -> Transform3D:
	var q: Dictionary = body.get("rotation", {"w": 1})
	var rotation := Quaternion(q.get("x", 0), q.get("y", 0), q.get("z", 0), q.get("w", 0))
	return Transform3D(Basis(rotation), vector(body.get("position", {})))
