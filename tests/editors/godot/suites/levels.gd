@tool
extends RefCounted
## A tile set and a mesh library for the tests to paint with.

## Each is the tile's column in the atlas.
enum Tile { FULL, ALSO_FULL, SLOPE, NOTCHED, LEDGE, BELT, ICE, DIAMOND, HEXAGON, PICTURE }
enum Item { CUBE, HULL_CUBE, WEDGE, TABLE, MESH_CUBE, BALL, PICTURE }

const SQUARE := [Vector2(-16, -16), Vector2(16, -16), Vector2(16, 16), Vector2(-16, 16)]
const OUTLINES := {
	Tile.FULL: SQUARE,
	Tile.ALSO_FULL: [Vector2(16, 16), Vector2(16, -16), Vector2(-16, -16), Vector2(-16, 16)],
	Tile.SLOPE: [Vector2(-16, 16), Vector2(16, -4), Vector2(16, 16)],
	Tile.NOTCHED: [Vector2(-16, -16), Vector2(-6, -16), Vector2(-6, 2), Vector2(12, 2), Vector2(12, 16), Vector2(-16, 16)],
	Tile.LEDGE: SQUARE,
	Tile.BELT: SQUARE,
	Tile.ICE: SQUARE,
	Tile.DIAMOND: [Vector2(-16, 0), Vector2(0, -16), Vector2(16, 0), Vector2(0, 16)],
	Tile.HEXAGON: [Vector2(0, -16), Vector2(16, -8), Vector2(16, 8), Vector2(0, 16), Vector2(-16, 8), Vector2(-16, -8)],
}
const ICE_LAYERS := 0b110


## The tiles are 32 pixels wide. Ice is in a second physics layer. The slope has an alternative
## tile, whose picture is flipped and whose polygon is notched.
static func tile_set() -> TileSet:
	var tiles := TileSet.new()
	tiles.tile_size = Vector2i(32, 32)
	for layer in 2:
		tiles.add_physics_layer()
	tiles.set_physics_layer_collision_layer(1, ICE_LAYERS)
	tiles.set_physics_layer_physics_material(1, PhysicsMaterial.new())
	tiles.get_physics_layer_physics_material(1).friction = 0.1
	var atlas := TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(Image.create(16 * Tile.size(), 16, false, Image.FORMAT_RGB8))
	tiles.add_source(atlas)
	for tile in Tile.values():
		atlas.create_tile(Vector2i(tile, 0))
		if OUTLINES.has(tile):
			add_polygon(data_of(tiles, tile), int(tile == Tile.ICE), OUTLINES[tile])
	data_of(tiles, Tile.LEDGE).set_collision_polygon_one_way(0, 0, true)
	data_of(tiles, Tile.BELT).set_constant_linear_velocity(0, Vector2(80, 0))
	atlas.create_alternative_tile(Vector2i(Tile.SLOPE, 0))
	data_of(tiles, Tile.SLOPE, 1).flip_h = true
	add_polygon(data_of(tiles, Tile.SLOPE, 1), 0, OUTLINES[Tile.NOTCHED])
	return tiles


static func data_of(tiles: TileSet, tile: Tile, alternative := 0) -> TileData:
	return tiles.get_source(0).get_tile_data(Vector2i(tile, 0), alternative)


static func add_polygon(data: TileData, layer: int, outline: Array):
	data.add_collision_polygon(layer)
	data.set_collision_polygon_points(layer, data.get_collision_polygons_count(layer) - 1, outline)


## The items fit cells that are 2 metres wide.
static func mesh_library() -> MeshLibrary:
	var cube := BoxMesh.new()
	cube.size = Vector3(2, 2, 2)
	var wedge := ConvexPolygonShape3D.new()
	wedge.points = [Vector3(-1, -1, -1), Vector3(1, -1, -1), Vector3(-1, -1, 0.6), Vector3(1, -1, 0.6), Vector3(-1, 0.8, -1), Vector3(0.4, 0.2, -1)]
	var shapes := {
		Item.CUBE: [box(cube.size), Transform3D()],
		Item.HULL_CUBE: [cube.create_convex_shape(), Transform3D()],
		Item.WEDGE: [wedge, Transform3D()],
		Item.TABLE: [box(Vector3(2, 0.4, 2)), Transform3D(Basis(), Vector3(0, 0.8, 0)), box(Vector3(0.5, 1.6, 0.9)), Transform3D(Basis(Vector3.UP, 0.5), Vector3(0.3, -0.2, 0))],
		Item.MESH_CUBE: [cube.create_trimesh_shape(), Transform3D()],
		Item.BALL: [SphereShape3D.new(), Transform3D(Basis(), Vector3(0.3, 0, 0))],
	}
	var library := MeshLibrary.new()
	for item in Item.values():
		library.create_item(item)
		library.set_item_shapes(item, shapes.get(item, []))
	return library


static func box(size: Vector3) -> BoxShape3D:
	var shape := BoxShape3D.new()
	shape.size = size
	return shape


## In a GridMap the cells' rows run along z, at the level below y = 0. `variant` is the alternative
## tile or the orientation.
static func paint(map: Node, cells: Rect2i, tile: int, variant := 0):
	for y in range(cells.position.y, cells.end.y):
		for x in range(cells.position.x, cells.end.x):
			if map is GridMap:
				map.set_cell_item(Vector3i(x, -1, y), tile, variant)
			else:
				map.set_cell(Vector2i(x, y), mini(tile, 0), Vector2i(tile, 0), variant)


static func erase(map: Node, cells: Rect2i):
	paint(map, cells, -1)
