@tool
extends RefCounted
## Writes a Dictionary as a Protobuf message.

const Fields := preload("fields.gd")
const Kind := Fields.Kind
const Wire := Fields.Wire
const INT64_MAX := 0x7FFFFFFFFFFFFFFF

## Empty, or the path of the first bad field and what is wrong with it.
var error := ""


func encode(type: String, message: Dictionary) -> PackedByteArray:
	var out := PackedByteArray()
	var fields: Dictionary = Fields.of_message[type]
	for key: Variant in message:
		var field: Fields.Field = fields.get(str(key))
		if field == null:
			error = "%s: %s has no such field" % [key, type]
			break
		_put_field(out, field, message[key])
		if error:
			error = field.name + error
			break
	return out


func _put_field(out: PackedByteArray, field: Fields.Field, value: Variant) -> void:
	if field.label == &"repeated":
		_put_list(out, field, value)
	elif field.label != &"map":
		_put_varint(out, field.number << 3 | field.wire)
		_put_value(out, field, value)
	elif value is Dictionary:
		_put_map(out, field, value)
	else:
		_refuse("a Dictionary", value)


func _put_map(out: PackedByteArray, field: Fields.Field, map: Dictionary) -> void:
	for key: Variant in map:
		_put_varint(out, field.number << 3 | Wire.DELIMITED)
		_put_bytes(out, encode(field.type, {"key": key, "value": map[key]}))
		if error:
			error = '["%s"]%s' % [key, error.trim_prefix("key").trim_prefix("value")]
			return


func _put_list(out: PackedByteArray, field: Fields.Field, list: Variant) -> void:
	if typeof(list) < TYPE_ARRAY:
		_refuse("an array", list)
	elif field.wire == Wire.DELIMITED:
		_put_items(out, field, list)
	else:
		var packed := PackedByteArray()
		if field.kind == Kind.FLOAT and list is PackedFloat32Array:
			packed = list.to_byte_array()
		else:
			_put_items(packed, field, list)
		_put_varint(out, field.number << 3 | Wire.DELIMITED)
		_put_bytes(out, packed)


func _put_items(out: PackedByteArray, field: Fields.Field, list: Variant) -> void:
	for index: int in list.size():
		if field.wire == Wire.DELIMITED:
			_put_varint(out, field.number << 3 | Wire.DELIMITED)
		_put_value(out, field, list[index])
		if error:
			error = "[%d]%s" % [index, error]
			return


func _put_value(out: PackedByteArray, field: Fields.Field, value: Variant) -> void:
	match field.kind:
		Kind.INTEGER, Kind.ZIGZAG:
			_put_integer(out, field, value)
		Kind.DOUBLE, Kind.FLOAT:
			_put_real(out, field, value)
		Kind.MESSAGE:
			_put_message(out, field.type, value)
		Kind.BOOL when value is bool:
			out.append(int(value))
		Kind.STRING when value is String or value is StringName:
			_put_bytes(out, str(value).to_utf8_buffer())
		Kind.BYTES when value is PackedByteArray:
			_put_bytes(out, value)
		Kind.ENUM when field.values.has(value):
			_put_varint(out, field.values[value])
		Kind.ENUM:
			error = ": must be one of " + ", ".join(field.values.keys())
		_:
			_refuse("of type " + field.type, value)


func _put_real(out: PackedByteArray, field: Fields.Field, value: Variant) -> void:
	if not (value is float or value is int):
		_refuse("a number", value)
	elif field.kind == Kind.DOUBLE:
		out.append_array(PackedFloat64Array([value]).to_byte_array())
	else:
		out.append_array(PackedFloat32Array([value]).to_byte_array())


func _put_integer(out: PackedByteArray, field: Fields.Field, value: Variant) -> void:
	# JSON.parse_string() gives a float for every number.
	if not (value is int or value is float and value == int(value)):
		_refuse("a whole number", value)
		return
	var number := int(value)
	if not _fits(field.type, number):
		error = ": %d is out of the range of %s" % [number, field.type]
	elif field.kind == Kind.ZIGZAG:
		_put_varint(out, ~(number * 2) if number < 0 else number * 2)
	else:
		_put_varint(out, number)


func _put_message(out: PackedByteArray, type: String, value: Variant) -> void:
	if type == "Vector3" and value is Vector3:
		value = {"x": value.x, "y": value.y, "z": value.z}
	elif type == "Vector3" and value is Vector2:
		value = {"x": value.x, "y": value.y}
	elif type == "Quaternion" and value is Quaternion:
		value = {"x": value.x, "y": value.y, "z": value.z, "w": value.w}
	if value is not Dictionary:
		_refuse("a " + (type if type in ["Vector3", "Quaternion"] else "Dictionary"), value)
		return
	_put_bytes(out, encode(type, value))
	if error:
		error = "." + error


func _refuse(wanted: String, value: Variant) -> void:
	error = ": must be %s, but is of type %s" % [wanted, type_string(typeof(value))]


static func _fits(type: String, number: int) -> bool:
	match type:
		"int32", "sint32":
			return number >= -0x80000000 and number < 0x80000000
		"uint32":
			return number >= 0 and number <= 0xFFFFFFFF
	return number >= 0 or type == "sint64"


static func _put_bytes(out: PackedByteArray, bytes: PackedByteArray) -> void:
	_put_varint(out, bytes.size())
	out.append_array(bytes)


static func _put_varint(out: PackedByteArray, number: int) -> void:
	if number < 0:
		# GDScript has no unsigned shift, so the sign bit is moved separately.
		out.append(number & 0x7F | 0x80)
		number = (number & INT64_MAX) >> 7 | 1 << 56
	while number > 0x7F:
		out.append(number & 0x7F | 0x80)
		number >>= 7
	out.append(number)
