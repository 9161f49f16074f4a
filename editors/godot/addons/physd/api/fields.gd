@tool
extends RefCounted
## The schema in the form that the encoder and the decoder read. Any thread may read it.

enum Kind { DOUBLE, FLOAT, INTEGER, ZIGZAG, BOOL, ENUM, STRING, BYTES, MESSAGE }
## Protobuf's wire types.
enum Wire { VARINT = 0, FIXED_64 = 1, DELIMITED = 2, FIXED_32 = 5 }

const Schema := preload("schema.gd")
const SCALARS := {
	"double": [Kind.DOUBLE, Wire.FIXED_64],
	"float": [Kind.FLOAT, Wire.FIXED_32],
	"int32": [Kind.INTEGER, Wire.VARINT],
	"uint32": [Kind.INTEGER, Wire.VARINT],
	"uint64": [Kind.INTEGER, Wire.VARINT],
	"sint32": [Kind.ZIGZAG, Wire.VARINT],
	"sint64": [Kind.ZIGZAG, Wire.VARINT],
	"bool": [Kind.BOOL, Wire.VARINT],
	"string": [Kind.STRING, Wire.DELIMITED],
	"bytes": [Kind.BYTES, Wire.DELIMITED],
}

## For each message, its fields under both their names and their numbers.
static var of_message := {}
## For each message, what it decodes to when it is empty.
static var defaults := {}


static func _static_init() -> void:
	for message: String in Schema.MESSAGES:
		of_message[message] = {}
		defaults[message] = {}
		for name: String in Schema.MESSAGES[message]:
			var field := _make_field(name, Schema.MESSAGES[message][name])
			of_message[message][name] = field
			of_message[message][field.number] = field
			if field.label != &"optional":
				defaults[message][name] = _default_of(field)


static func _make_field(name: String, entry: Array) -> Field:
	var field := Field.new()
	field.name = name
	field.number = entry[0]
	field.type = entry[1]
	field.label = entry[2]
	if Schema.ENUMS.has(field.type):
		field.kind = Kind.ENUM
		field.wire = Wire.VARINT
		field.values = Schema.ENUMS[field.type].duplicate()
	elif not Schema.MESSAGES.has(field.type):
		field.kind = SCALARS[field.type][0]
		field.wire = SCALARS[field.type][1]
	return field


static func _default_of(field: Field) -> Variant:
	if field.label == &"map":
		return {}
	var repeated := field.label == &"repeated"
	match field.kind:
		Kind.DOUBLE when repeated:
			return PackedFloat64Array()
		Kind.FLOAT when repeated:
			return PackedFloat32Array()
		_ when repeated:
			return []
		Kind.DOUBLE, Kind.FLOAT:
			return 0.0
		Kind.BOOL:
			return false
		Kind.ENUM:
			return field.values.find_key(0)
		Kind.STRING:
			return ""
		Kind.BYTES:
			return PackedByteArray()
	return 0


class Field:
	var name: String
	var number: int
	var type: String
	var label: StringName
	var kind := Kind.MESSAGE
	var wire := Wire.DELIMITED
	## An enum's numbers, by name.
	var values: Dictionary
