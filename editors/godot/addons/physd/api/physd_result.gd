@tool
class_name PhysdResult
extends RefCounted
## What became of a call to the daemon.

## gRPC's status codes.
enum Code {
	OK,
	CANCELLED,
	UNKNOWN,
	INVALID_ARGUMENT,
	DEADLINE_EXCEEDED,
	NOT_FOUND,
	ALREADY_EXISTS,
	PERMISSION_DENIED,
	RESOURCE_EXHAUSTED,
	FAILED_PRECONDITION,
	ABORTED,
	OUT_OF_RANGE,
	UNIMPLEMENTED,
	INTERNAL,
	UNAVAILABLE,
	DATA_LOSS,
	UNAUTHENTICATED,
}

## Whether the call succeeded.
var ok: bool:
	get:
		return code == Code.OK
## Its status.
var code := Code.OK
## Why it failed, for a person.
var message := ""
## Why it failed, for a program, such as [code]"WORLD_NOT_FOUND"[/code]. It may be empty.
var reason := ""
## Facts about the failure. [code]"field"[/code] is the path of the field at fault.
var metadata := {}
## The response, if the call succeeded.
var value := {}


static func success(response := {}) -> PhysdResult:
	var result := PhysdResult.new()
	result.value = response
	return result


## [param info] is the daemon's [code]ErrorInfo[/code], if it sent one.
static func failure(status: int, text: String, info := {}) -> PhysdResult:
	var result := PhysdResult.new()
	result.code = status as Code if status in Code.values() else Code.UNKNOWN
	result.message = text
	result.reason = info.get("reason", "")
	result.metadata = info.get("metadata", {})
	return result


## Whether the connection failed, so that the daemon may or may not have made the call.
func is_connection_error() -> bool:
	return code in [Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED]


func _to_string() -> String:
	return "OK" if ok else "%s: %s" % [Code.find_key(code), message]
