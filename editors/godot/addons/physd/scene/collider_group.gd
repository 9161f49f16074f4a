@tool
extends RefCounted
## Colliders that are read together: those of a body, or those of one chunk of a map.
##
## A group never changes. So one that two readings share needs no comparing, however large it is.

## The `Collider` messages, by id.
var colliders: Dictionary[int, Dictionary] = {}
## The node that each came from, by id.
var nodes := {}
## The shapes that they name.
var shapes: Dictionary[String, Dictionary] = {}
## The id of each, by the key that collider_reader.gd gave it.
var ids := {}

var _found: Array[Dictionary]
var _surface_fields: Array


## [param found] is from collider_reader.gd, and [param surface_fields] has the fields that each
## surface adds. A key that is not in [param old_ids] gets its id from [param new_id].
func _init(
		found: Array[Dictionary], surface_fields: Array, old_ids: Dictionary, new_id: Callable
) -> void:
	_found = found
	_surface_fields = surface_fields
	for item in found:
		var id: int = old_ids.get(item.key, 0)
		id = ids.get_or_add(item.key, id if id != 0 else new_id.call())
		colliders[id] = item.collider.merged(surface_fields[item.surface])
		colliders[id].id = id
		nodes[id] = item.node
		shapes[item.collider.shape_name] = item.shape


func is_made_from(found: Array[Dictionary], surface_fields: Array) -> bool:
	return is_same(found, _found) and surface_fields == _surface_fields
