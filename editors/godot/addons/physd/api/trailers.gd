@tool
extends RefCounted
## Reads the status with which a gRPC-Web response ends.

const Decoder := preload("decoder.gd")


## [param lines] are in the form of HTTP headers. Returns null if they hold no status.
static func to_result(lines: PackedStringArray) -> PhysdResult:
	var values := {}
	for line in lines:
		values[line.get_slice(":", 0).to_lower()] = line.substr(line.find(":") + 1).strip_edges()
	if not values.get("grpc-status", "").is_valid_int():
		return null
	# uri_decode() would take a plus for a space.
	var message: String = values.get("grpc-message", "").replace("+", "%2B")
	var info := _error_info(values.get("grpc-status-details-bin", ""))
	return PhysdResult.failure(int(values["grpc-status"]), _unescape(message), info)


# uri_decode() reads only capital hex digits, and gRPC allows small ones.
static func _unescape(text: String) -> String:
	var pieces := text.split("%")
	for index in range(1, pieces.size()):
		pieces[index] = pieces[index].left(2).to_upper() + pieces[index].substr(2)
	return "%".join(pieces).uri_decode()


static func _error_info(base64: String) -> Dictionary:
	if base64.is_empty():
		return {}
	var bytes := Marshalls.base64_to_raw(base64 + "=".repeat(posmod(-base64.length(), 4)))
	for detail: Dictionary in Decoder.new().decode("ErrorStatus", bytes).details:
		if detail.type_url.ends_with("/google.rpc.ErrorInfo"):
			return Decoder.new().decode("ErrorInfo", detail.value)
	return {}
