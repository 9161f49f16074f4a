@tool
extends RefCounted
## Turns the cells of one tile map or grid map into colliders.
##
## The map is divided into chunks. A chunk is read again only when one of its cells has changed, and
## within it whole tiles are merged, so that a large level has few colliders.

const Blocks := preload("blocks.gd")
const CellTracker := preload("cell_tracker.gd")
const ColliderReader := preload("../collider_reader.gd")
const Description := preload("../description.gd")
const Maps := preload("maps.gd")
const Space := preload("../space.gd")
# A chunk is 16 cells along each axis.
const CHUNK_BITS := 4

var _map: Node
var _kind: GDScript
var _colliders: ColliderReader
var _tracker: CellTracker
var _chunks: Dictionary[Vector3i, Chunk] = {}
# All that follows was read for this layout and this global basis of the node.
var _layout := []
var _basis: Basis
var _has_conveyors := false
var _pieces_of_tile: Dictionary[Variant, Array] = {}
# The pieces that merged blocks have made, by their edges and their surface.
var _merged_pieces: Dictionary[Array, Piece] = {}


func _init(map: Node, colliders: ColliderReader) -> void:
	_map = map
	_kind = Maps.kind_of(map)
	_colliders = colliders
	_tracker = CellTracker.new(_kind)


## Whether a cell has been painted or erased since the last reading.
func has_new_cells() -> bool:
	return _tracker.has_changes(_map)


## Whether the tiles themselves, or the way in which they are laid out, have changed since then.
func has_new_layout() -> bool:
	return _kind.layout_of(_map).map(_to_identity) != _layout


## For each chunk, its colliders as collider_reader.gd gives them. The Array of a chunk that has not
## changed is the same one as before.
func read(scene: Description) -> Dictionary:
	_check_layout()
	for cell in _tracker.take_changes(_map):
		_read_cell(cell)
	var found := {}
	for key in _chunks:
		var chunk := _chunks[key]
		if not chunk.is_read:
			_read_chunk(chunk, scene)
		found[key] = chunk.colliders
		for text: String in chunk.notes:
			scene.note(_map, text)
	_kind.add_notes(_map, scene)
	return found


# Colliders lie in the body's frame and take the node's scale. Only a conveyor's velocity, which is
# in world axes, depends on the node's rotation too.
func _check_layout() -> void:
	var basis := Space.global_of(_map).basis
	var is_same_basis := basis.is_equal_approx(_basis)
	if not _has_conveyors:
		is_same_basis = _stretch_of(basis).is_equal_approx(_stretch_of(_basis))
	if is_same_basis and not has_new_layout():
		return
	var layout: Array = _kind.layout_of(_map)
	_layout = layout.map(_to_identity)
	_basis = basis
	_has_conveyors = false
	_pieces_of_tile.clear()
	_merged_pieces.clear()
	for chunk: Chunk in _chunks.values():
		chunk.is_read = false
	for item: Variant in layout:
		if item is Resource and not item.changed.is_connected(_forget_layout):
			item.changed.connect(_forget_layout)


func _stretch_of(basis: Basis) -> Basis:
	return Space.rigid_part(Transform3D(basis), _map is Node2D).basis.transposed() * basis


# No resource is held here, since a TileSet that is freed with this reader would signal to it.
static func _to_identity(item: Variant) -> Variant:
	return item.get_instance_id() if item is Resource else item


func _forget_layout() -> void:
	_layout = []


func _read_cell(cell: Vector3i) -> void:
	var key := Vector3i(cell.x >> CHUNK_BITS, cell.y >> CHUNK_BITS, cell.z >> CHUNK_BITS)
	if not _chunks.has(key):
		_chunks[key] = Chunk.new()
	var chunk := _chunks[key]
	var tile: Variant = _kind.tile_at(_map, cell)
	chunk.is_read = chunk.is_read and tile == chunk.tiles.get(cell)
	if tile != null:
		chunk.tiles[cell] = tile
		return
	chunk.tiles.erase(cell)
	if chunk.tiles.is_empty():
		_chunks.erase(key)


func _read_chunk(chunk: Chunk, scene: Description) -> void:
	chunk.is_read = true
	chunk.colliders = []
	chunk.notes = {}
	var to_body := Space.stretch_of(_map).basis
	var centers_of_block: Dictionary[Array, PackedVector3Array] = {}
	var centers_of_tile := _find_centers(chunk)
	for tile: Variant in centers_of_tile:
		for piece: Piece in _pieces_of(tile, scene):
			chunk.notes.merge(piece.notes)
			if piece.block == null:
				for center in centers_of_tile[tile]:
					_place(piece, center, to_body, chunk)
			else:
				var shift := Transform3D(Basis.IDENTITY, piece.block.origin)
				var key := [piece.block.basis, piece.surface]
				centers_of_block.get_or_add(key, PackedVector3Array())
				centers_of_block[key].append_array(shift * centers_of_tile[tile])
	for key in centers_of_block:
		for block in Blocks.merge(key[0], centers_of_block[key], key[1].one_way):
			_place(_merged_piece(block.edges, key[1], scene), block.center, to_body, chunk)


func _find_centers(chunk: Chunk) -> Dictionary[Variant, PackedVector3Array]:
	var centers: Dictionary[Variant, PackedVector3Array] = {}
	for cell in chunk.tiles:
		var center: Vector3 = _kind.center_of(_map, cell)
		centers.get_or_add(chunk.tiles[cell], PackedVector3Array()).append(center)
	return centers


# A collider is known by what it is and where it lies, so it keeps its id while it stays the same.
func _place(piece: Piece, center: Vector3, to_body: Basis, chunk: Chunk) -> void:
	for found in piece.colliders:
		var placed := found.duplicate()
		placed.key = [found.key, center]
		placed.collider = found.collider.duplicate()
		placed.collider.position += to_body * center
		chunk.colliders.append(placed)


func _pieces_of(tile: Variant, scene: Description) -> Array:
	if not _pieces_of_tile.has(tile):
		_pieces_of_tile[tile] = []
		for part: Dictionary in _kind.parts_of(_map, tile):
			var piece := _read_piece(part, scene)
			if piece.colliders:
				piece.block = Blocks.to_block(part.resource, part.transform)
			_pieces_of_tile[tile].append(piece)
	return _pieces_of_tile[tile]


func _merged_piece(edges: Basis, surface: Dictionary, scene: Description) -> Piece:
	if not _merged_pieces.has([edges, surface]):
		var part := {"resource": Blocks.to_shape(edges, scene.planar), "transform": Transform3D()}
		_merged_pieces[[edges, surface]] = _read_piece(part.merged(surface), scene)
	return _merged_pieces[[edges, surface]]


func _read_piece(part: Dictionary, scene: Description) -> Piece:
	var piece := Piece.new()
	for field: String in ColliderReader.PLAIN_SURFACE:
		piece.surface[field] = part.get(field, ColliderReader.PLAIN_SURFACE[field])
	_has_conveyors = _has_conveyors or piece.surface.velocity != Vector3.ZERO
	# The notes are kept with the piece, since they hold for as long as a cell shows it.
	var scratch: Description = scene.without_content()
	var whole := part.merged(piece.surface).merged({"key": [], "node": _map})
	piece.colliders = _colliders.read_part(_map, whole, scratch)
	for found in piece.colliders:
		found.key = [found.collider.shape_name, part.transform, piece.surface]
		_shorten(found.collider)
	for note in scratch.notes:
		piece.notes[note.text] = true
	if part.has("note"):
		piece.notes[part.note] = true
	return piece


# A map may repeat a collider many thousands of times, so it leaves out what says nothing.
static func _shorten(collider: Dictionary) -> void:
	collider.erase("name")
	if collider.rotation == Quaternion.IDENTITY:
		collider.erase("rotation")
	if collider.scale == Vector3.ONE:
		collider.erase("scale")


## One shape of a tile, about the centre of its cell.
class Piece:
	var colliders: Array[Dictionary]
	## The fields of ColliderReader.PLAIN_SURFACE.
	var surface := {}
	## From Blocks.to_block(), or null if it cannot be merged.
	var block: Variant
	## Their texts, as a set.
	var notes := {}


class Chunk:
	var tiles: Dictionary[Vector3i, Variant] = {}
	## Whether the colliders and the notes are up to date.
	var is_read := false
	var colliders: Array[Dictionary]
	var notes: Dictionary
