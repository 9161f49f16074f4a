@tool
extends RefCounted
## Tells map_reader.gd what a GridMap holds. tile_maps.gd has the same functions, and explains them.
##
## The class is not named in the code, since a build of Godot may lack it.

const Description := preload("../description.gd")


static func has_collision(map: Node3D) -> bool:
	return map.mesh_library != null


static func is_kinematic(_map: Node3D) -> bool:
	return false


static func surfaces_of(map: Node3D) -> Array[Dictionary]:
	return [{"layers": map.collision_layer, "material": map.physics_material}]


static func layout_of(map: Node3D) -> Array:
	var library: MeshLibrary = map.mesh_library
	var layout := [library, map.cell_size, map.cell_scale, map.map_to_local(Vector3i.ZERO)]
	# A library does not signal the changes of its shapes.
	for item in library.get_item_list():
		layout.append_array(library.get_item_shapes(item))
	return layout


static func records_of(map: Node3D) -> PackedByteArray:
	return map.get("data").cells.to_byte_array()


static func cell_in(records: PackedByteArray, offset: int) -> Vector3i:
	var x := records.decode_s16(offset)
	return Vector3i(x, records.decode_s16(offset + 2), records.decode_s16(offset + 4))


static func tile_at(map: Node3D, cell: Vector3i) -> Variant:
	var item: int = map.get_cell_item(cell)
	if item < 0:
		return null
	return Vector2i(item, map.get_cell_item_orientation(cell))


static func center_of(map: Node3D, cell: Vector3i) -> Vector3:
	return map.map_to_local(cell)


static func parts_of(map: Node3D, tile: Vector2i) -> Array[Dictionary]:
	var parts: Array[Dictionary] = []
	var library: MeshLibrary = map.mesh_library
	var turn := Transform3D(map.get_basis_with_orthogonal_index(tile.y) * map.cell_scale)
	# Each shape is followed by its transform.
	var shapes := library.get_item_shapes(tile.x) if tile.x in library.get_item_list() else []
	for index in range(0, shapes.size(), 2):
		if shapes[index] != null:
			parts.append({"resource": shapes[index], "transform": turn * shapes[index + 1]})
	return parts


static func add_notes(_map: Node3D, _scene: Description) -> void:
	pass
