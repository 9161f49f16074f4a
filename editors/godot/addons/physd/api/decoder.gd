@tool
extends RefCounted
## Reads a Protobuf message as a Dictionary. Fields that the schema lacks are passed over.

const Fields := preload("fields.gd")
const Kind := Fields.Kind
const Wire := Fields.Wire
const INT64_MAX := 0x7FFFFFFFFFFFFFFF

## Whether the bytes were not a whole message of that type.
var failed := false

var _bytes: PackedByteArray
var _at := 0


func decode(type: String, bytes: PackedByteArray) -> Dictionary:
	_bytes = bytes
	_at = 0
	return _read_message(type, bytes.size())


func _read_message(type: String, end: int) -> Dictionary:
	var fields: Dictionary = Fields.of_message[type]
	var message: Dictionary = Fields.defaults[type].duplicate(true)
	while _at < end and not failed:
		var tag := _read_varint()
		var field: Fields.Field = fields.get((tag & INT64_MAX) >> 3)
		var wire := tag & 7
		if field == null:
			_skip(wire)
		elif wire == field.wire:
			_store(message, field, _read_value(field))
		elif wire == Wire.DELIMITED and field.label == &"repeated":
			message[field.name] = message[field.name] + _read_packed(field)
		else:
			failed = true
	failed = failed or _at != end
	return message


func _store(message: Dictionary, field: Fields.Field, value: Variant) -> void:
	if field.label == &"repeated":
		message[field.name].append(value)
	elif field.label == &"map":
		message[field.name][value.key] = value.get("value", {})
	else:
		message[field.name] = value


func _read_value(field: Fields.Field) -> Variant:
	match field.kind:
		Kind.INTEGER:
			return _read_varint()
		Kind.DOUBLE:
			return _bytes.decode_double(_at - 8) if _advance(8) else 0.0
		Kind.MESSAGE:
			return _to_native(field.type, _read_message(field.type, _read_end()))
		Kind.BOOL:
			return _read_varint() != 0
		Kind.ENUM:
			var number := _read_varint()
			var name: Variant = field.values.find_key(number)
			return str(number) if name == null else name
		Kind.STRING:
			return _read_bytes().get_string_from_utf8()
		Kind.FLOAT:
			return _bytes.decode_float(_at - 4) if _advance(4) else 0.0
		Kind.ZIGZAG:
			var number := _read_varint()
			var half := (number & INT64_MAX) >> 1 | int(number < 0) << 62
			return ~half if number & 1 else half
	return _read_bytes()


func _read_packed(field: Fields.Field) -> Variant:
	if field.wire != Wire.VARINT:
		var bytes := _read_bytes()
		if bytes.size() % (8 if field.kind == Kind.DOUBLE else 4) != 0:
			failed = true
			bytes.clear()
		if field.kind == Kind.DOUBLE:
			return bytes.to_float64_array()
		return bytes.to_float32_array()
	var list := []
	var end := _read_end()
	while _at < end and not failed:
		list.append(_read_value(field))
	failed = failed or _at != end
	return list


func _skip(wire: int) -> void:
	match wire:
		Wire.VARINT:
			_read_varint()
		Wire.FIXED_64:
			_advance(8)
		Wire.DELIMITED:
			_at = _read_end()
		Wire.FIXED_32:
			_advance(4)
		_:
			failed = true


func _read_bytes() -> PackedByteArray:
	var end := _read_end()
	var bytes := _bytes.slice(_at, end)
	_at = end
	return bytes


# Reads a length, and returns where that many bytes end.
func _read_end() -> int:
	var length := _read_varint()
	failed = failed or length < 0 or length > _bytes.size() - _at
	return _at if failed else _at + length


func _advance(count: int) -> bool:
	failed = failed or _at + count > _bytes.size()
	if not failed:
		_at += count
	return not failed


func _read_varint() -> int:
	var number := 0
	var shift := 0
	while _at < _bytes.size() and shift < 64:
		var byte := _bytes[_at]
		_at += 1
		number |= (byte & 0x7F) << shift
		if byte < 0x80:
			return number
		shift += 7
	failed = true
	return 0


static func _to_native(type: String, message: Dictionary) -> Variant:
	if type == "Vector3":
		return Vector3(message.x, message.y, message.z)
	if type == "Quaternion":
		return Quaternion(message.x, message.y, message.z, message.w)
	return message
