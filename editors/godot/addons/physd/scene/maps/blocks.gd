@tool
extends RefCounted
## Merges equal blocks that lie face to face into larger ones.
##
## A block is a box or a parallelogram, such as a square or an isometric tile. It is given by its
## centre, and by a Basis whose columns are its edges. In 2D the third edge is the z axis.

const Space := preload("../space.gd")
# Blocks are merged if they meet to within one part in this many of an edge.
const STEPS_PER_EDGE := 4096
# Edges are rounded to this, so that those of a turned or flipped block compare equal.
const EDGE_PRECISION := 1.0 / 65536


## The edges and the centre of a placed shape, as a Transform3D, or null if it is no block.
static func to_block(shape: Resource, transform: Transform3D) -> Variant:
	var own: Variant = null
	if shape is BoxShape3D:
		own = Transform3D(Basis.from_scale(shape.size))
	elif shape is ConvexPolygonShape3D:
		own = _box_of(shape.points)
	elif shape is ConvexPolygonShape2D:
		own = _parallelogram_of(shape.points)
	if own == null:
		return null
	var block: Transform3D = transform * own
	block.basis = _in_standard_order(block.basis)
	return null if Space.is_flat(block.basis) else block


## Covers the blocks at [param centers] with few larger ones, each a `center` and its `edges`. With
## [param rows_only], they are merged only along level edges.
static func merge(edges: Basis, centers: PackedVector3Array, rows_only: bool) -> Array[Dictionary]:
	var to_steps := Transform3D(edges, centers[0]).affine_inverse()
	var left: Dictionary[Vector3i, Vector3] = {}
	for center in centers:
		left[Vector3i((to_steps * center * STEPS_PER_EDGE).round())] = center
	var axes := range(3).filter(func(axis: int) -> bool: return not rows_only or edges[axis].y == 0)
	var corners := left.keys()
	corners.sort()
	var merged: Array[Dictionary] = []
	for corner: Vector3i in corners:
		if left.has(corner):
			merged.append(_take_block(corner, edges, axes, left))
	return merged


## The shape of a block about its centre.
static func to_shape(edges: Basis, planar: bool) -> Resource:
	var corners := PackedVector3Array()
	for index in 8:
		corners.append(edges * AABB(-Vector3.ONE / 2, Vector3.ONE).get_endpoint(index))
	if planar:
		var polygon := ConvexPolygonShape2D.new()
		polygon.set_point_cloud(Array(corners).map(Space.to_vector2))
		return polygon
	var hull := ConvexPolygonShape3D.new()
	hull.points = corners
	return hull


# Grows a block from its lowest corner along each axis in turn, and takes it out of `left`.
static func _take_block(
		corner: Vector3i, edges: Basis, axes: Array, left: Dictionary[Vector3i, Vector3]
) -> Dictionary:
	var taken: Array[Vector3i] = [corner]
	for axis: int in axes:
		var face := taken.duplicate()
		var count := 1
		while _advance(face, axis, left):
			taken.append_array(face)
			count += 1
		edges[axis] *= count
	var center := (left[corner] + left[taken[-1]]) / 2
	for place in taken:
		left.erase(place)
	return {"center": center, "edges": edges}


# Moves each place on by one block, and returns whether there is a block at all of them.
static func _advance(face: Array, axis: int, left: Dictionary[Vector3i, Vector3]) -> bool:
	var step := Vector3i.ZERO
	step[axis] = STEPS_PER_EDGE
	for index in face.size():
		face[index] += step
		if not left.has(face[index]):
			return false
	return true


static func _parallelogram_of(points: PackedVector2Array) -> Variant:
	if points.size() != 4 or not (points[0] + points[2]).is_equal_approx(points[1] + points[3]):
		return null
	var center := (points[0] + points[2]) / 2
	return Space.to_3d(Transform2D(points[1] - points[0], points[3] - points[0], center))


# A hull is a box if it has each corner of its bounds.
static func _box_of(points: PackedVector3Array) -> Variant:
	var bounds := AABB(points[0], Vector3.ZERO) if points else AABB()
	for point in points:
		bounds = bounds.expand(point)
	for index in 8:
		if not Array(points).any(bounds.get_endpoint(index).is_equal_approx):
			return null
	return Transform3D(Basis.from_scale(bounds.size), bounds.get_center())


# The same block can be given by its edges in any order and direction. The one nearest x is put
# first, so that a floor is merged along its length before its depth.
static func _in_standard_order(edges: Basis) -> Basis:
	var columns: Array[Vector3] = []
	for axis in 3:
		var edge := edges[axis].snappedf(EDGE_PRECISION)
		# Adding zero turns -0 into 0, so that equal edges give equal bytes.
		columns.append(edge * signf(edge[edge.abs().max_axis_index()]) + Vector3.ZERO)
	columns.sort()
	return Basis(columns[2], columns[1], columns[0])
