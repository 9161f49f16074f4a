@tool
extends RefCounted
## Tells map_reader.gd what a TileMapLayer holds. grid_maps.gd has the same functions.

const Description := preload("../description.gd")
const Space := preload("../space.gd")
const FLIP_H := TileSetAtlasSource.TRANSFORM_FLIP_H
const FLIP_V := TileSetAtlasSource.TRANSFORM_FLIP_V
const TRANSPOSE := TileSetAtlasSource.TRANSFORM_TRANSPOSE
const HEADER_BYTES := 2
# Godot saves a cell's coordinates in 16 bits each.
const SAVED_CELLS := Rect2i(-32768, -32768, 65536, 65536)


static func has_collision(map: TileMapLayer) -> bool:
	var has_layers := map.tile_set != null and map.tile_set.get_physics_layers_count() > 0
	return has_layers and map.enabled and map.collision_enabled


static func is_kinematic(map: TileMapLayer) -> bool:
	return map.use_kinematic_bodies


## The collision `layers` and the `material` of each physics layer.
static func surfaces_of(map: TileMapLayer) -> Array[Dictionary]:
	var surfaces: Array[Dictionary] = []
	for index in map.tile_set.get_physics_layers_count():
		surfaces.append({
			"layers": map.tile_set.get_physics_layer_collision_layer(index),
			"material": map.tile_set.get_physics_layer_physics_material(index),
		})
	return surfaces


## The resources and values that decide the shapes and places of all cells.
static func layout_of(map: TileMapLayer) -> Array:
	return [map.tile_set]


## The cells in the form in which Godot saves them.
static func records_of(map: TileMapLayer) -> PackedByteArray:
	return map.tile_map_data.slice(HEADER_BYTES)


## The cell whose record starts at [param offset].
static func cell_in(records: PackedByteArray, offset: int) -> Vector3i:
	return Vector3i(records.decode_s16(offset), records.decode_s16(offset + 2), 0)


## A value that is equal for cells with equal shapes, or null for an empty cell.
static func tile_at(map: TileMapLayer, cell: Vector3i) -> Variant:
	var at := Vector2i(cell.x, cell.y)
	var source := map.get_cell_source_id(at)
	if source < 0:
		return null
	var atlas := map.get_cell_atlas_coords(at)
	return Vector4i(source, atlas.x, atlas.y, map.get_cell_alternative_tile(at))


static func center_of(map: TileMapLayer, cell: Vector3i) -> Vector3:
	var center := map.map_to_local(Vector2i(cell.x, cell.y))
	return Vector3(center.x, center.y, 0)


## The shapes of a tile about its cell's centre, as collider_reader.gd takes them.
static func parts_of(map: TileMapLayer, tile: Vector4i) -> Array[Dictionary]:
	var parts: Array[Dictionary] = []
	var data := _data_of(map.tile_set, tile)
	for layer: int in map.tile_set.get_physics_layers_count() if data != null else 0:
		var shared := {"transform": Transform3D.IDENTITY, "surface": layer}
		shared.velocity = Space.to_vector3(data.get_constant_linear_velocity(layer))
		if data.get_constant_angular_velocity(layer) != 0:
			shared.note = "The constant angular velocity of its tiles is ignored."
		for index in data.get_collision_polygons_count(layer):
			shared.one_way = data.is_collision_polygon_one_way(layer, index)
			var outline := _flips_of(tile.w) * data.get_collision_polygon_points(layer, index)
			for shape in _convex_pieces(outline):
				parts.append(shared.merged({"resource": shape}))
	return parts


## Notes what cannot be carried over, apart from single tiles.
static func add_notes(map: TileMapLayer, scene: Description) -> void:
	if map.get_script() != null and map.has_method("_tile_data_runtime_update"):
		scene.note(map, "What its _tile_data_runtime_update() changes is ignored.")
	if not SAVED_CELLS.encloses(map.get_used_rect()):
		scene.note(map, "Its cells beyond 32,767, which Godot cannot save either, are left out.")


# Null for a tile that the set no longer has, and for a scene tile, whose bodies are nodes.
static func _data_of(tile_set: TileSet, tile: Vector4i) -> TileData:
	if not tile_set.has_source(tile.x):
		return null
	var source := tile_set.get_source(tile.x) as TileSetAtlasSource
	var atlas := Vector2i(tile.y, tile.z)
	var alternative := tile.w & ~(FLIP_H | FLIP_V | TRANSPOSE)
	if source == null or not source.has_tile(atlas):
		return null
	if not source.has_alternative_tile(atlas, alternative):
		return null
	return source.get_tile_data(atlas, alternative)


# A cell is transposed first, and then flipped. The flips in a TileData turn only its picture.
static func _flips_of(flags: int) -> Transform2D:
	var flips := Transform2D.IDENTITY
	if flags & TRANSPOSE:
		flips = Transform2D(Vector2(0, 1), Vector2(1, 0), Vector2.ZERO)
	return flips.scaled(Vector2(-1 if flags & FLIP_H else 1, -1 if flags & FLIP_V else 1))


static func _convex_pieces(outline: PackedVector2Array) -> Array[Shape2D]:
	var shapes: Array[Shape2D] = []
	if outline.is_empty():
		return shapes
	for points in Geometry2D.decompose_polygon_in_convex(outline):
		shapes.append(ConvexPolygonShape2D.new())
		shapes[-1].points = points
	return shapes
