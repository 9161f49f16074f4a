@tool
extends RefCounted
## A map is a node whose shapes lie in cells. Each kind of map has a script that describes it.

const GridMaps := preload("grid_maps.gd")
const TileMaps := preload("tile_maps.gd")


## The script for a node's kind of map, or null if it is none.
static func kind_of(node: Node) -> GDScript:
	if node is TileMapLayer:
		return TileMaps
	return GridMaps if node.is_class("GridMap") else null
