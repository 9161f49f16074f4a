@tool
extends RefCounted
## Turns Shape2D and Shape3D resources into the daemon's shapes, and keeps each until it changes.

const Space := preload("space.gd")
const HOLE := 255
# A hull that is thinner than this share of its length has no volume to speak of.
const FLATNESS := 1e-5

# By the instance id of the resource.
var _cache: Dictionary[int, Geometry] = {}


## A Mesh is read as its triangles.
func read(resource: Resource) -> Geometry:
	var id := resource.get_instance_id()
	if not _cache.has(id):
		_cache[id] = _read_2d(resource) if resource is Shape2D else _read_3d(resource)
		if not resource.changed.is_connected(_forget.bind(id)):
			resource.changed.connect(_forget.bind(id))
	return _cache[id]


## Forgets the resources that have been freed.
func drop_freed() -> void:
	for id: int in _cache.keys():
		if not is_instance_id_valid(id):
			_cache.erase(id)


func _forget(id: int) -> void:
	_cache.erase(id)


static func _read_3d(shape: Resource) -> Geometry:
	if shape is BoxShape3D:
		return _box(shape.size, shape.size[shape.size.min_axis_index()])
	if shape is SphereShape3D:
		return _sphere(shape.radius)
	if shape is CapsuleShape3D:
		return _capsule(shape.radius, shape.height)
	if shape is CylinderShape3D:
		var cylinder := {"radius": shape.radius, "half_height": shape.height / 2}
		return _sized({"cylinder": cylinder}, minf(shape.radius, shape.height))
	if shape is ConvexPolygonShape3D:
		return _hull(shape.points, 3)
	if shape is ConcavePolygonShape3D or shape is Mesh:
		return _triangles(shape.get_faces())
	if shape is HeightMapShape3D:
		return _height_field(shape)
	if shape is WorldBoundaryShape3D:
		return _plane(shape.plane.normal, shape.plane.d)
	if shape is SeparationRayShape3D:
		return _ray(Vector3.BACK, shape.length, 0.01)
	return Geometry.new().with_note("A %s is left out." % shape.get_class())


static func _read_2d(shape: Shape2D) -> Geometry:
	if shape is RectangleShape2D:
		return _box(Vector3(shape.size.x, shape.size.y, 1), minf(shape.size.x, shape.size.y))
	if shape is CircleShape2D:
		return _sphere(shape.radius)
	if shape is CapsuleShape2D:
		return _capsule(shape.radius, shape.height)
	if shape is ConvexPolygonShape2D:
		return _hull(PackedVector3Array(Array(shape.points).map(Space.to_vector3)), 2)
	if shape is ConcavePolygonShape2D:
		return _polylines(shape.segments)
	if shape is SegmentShape2D:
		return _polylines([shape.a, shape.b])
	if shape is WorldBoundaryShape2D:
		return _plane(Space.to_vector3(shape.normal), shape.distance)
	if shape is SeparationRayShape2D:
		return _ray(Vector3(0, 1, 0), shape.length, 1.0)
	return Geometry.new().with_note("A %s is left out." % shape.get_class())


static func _sized(shape: Dictionary, least_size: float) -> Geometry:
	if least_size > 0:
		return Geometry.new().with_shape(shape)
	return Geometry.new().with_note("The shape is empty or flat, so it is left out.")


static func _box(size: Vector3, least_size: float) -> Geometry:
	return _sized({"box": {"half_extents": size / 2}}, least_size)


static func _sphere(radius: float) -> Geometry:
	return _sized({"sphere": {"radius": radius}}, radius)


# Godot's height includes the caps.
static func _capsule(radius: float, height: float) -> Geometry:
	var half_height := maxf(height / 2 - radius, 0)
	return _sized({"capsule": {"radius": radius, "half_height": half_height}}, radius)


static func _ray(direction: Vector3, length: float, radius: float) -> Geometry:
	var geometry := _capsule(minf(radius, length / 2), length)
	geometry.placement = Transform3D(Quaternion(Vector3.UP, direction), direction * length / 2)
	return geometry.with_note("A separation ray becomes a thin capsule, which also hits walls.")


static func _plane(normal: Vector3, distance: float) -> Geometry:
	var geometry := _sized({"plane": {}}, normal.length())
	if geometry.shapes:
		var up := normal.normalized()
		# A planar world allows rotations about z alone, also for a plane that is upside down.
		var turn := Basis(Vector3.BACK, atan2(-up.x, up.y))
		if up.z != 0:
			turn = Basis(Quaternion(Vector3.UP, up))
		geometry.placement = Transform3D(turn, up * distance / normal.length())
	return geometry


static func _hull(points: PackedVector3Array, dimensions: int) -> Geometry:
	var thickness := _relative_thickness(points, dimensions)
	return _sized({"convex_hull": {"packed_points": _floats(points)}}, thickness - FLATNESS)


# Takes the farthest point's direction out of all points, once for each dimension. The last
# distance over the first is 0 if the points lie in a plane, or for two dimensions on a line.
static func _relative_thickness(points: PackedVector3Array, dimensions: int) -> float:
	if points.size() <= dimensions:
		return 0.0
	var rest := Transform3D(Basis.IDENTITY, -points[0]) * points
	var distances: Array[float] = []
	for dimension in dimensions:
		var farthest := Vector3.ZERO
		for point in rest:
			if point.length_squared() > farthest.length_squared():
				farthest = point
		if farthest == Vector3.ZERO:
			return 0.0
		distances.append(farthest.length())
		for index in rest.size():
			rest[index] -= rest[index].project(farthest)
	return distances[-1] / distances[0]


static func _triangles(faces: PackedVector3Array) -> Geometry:
	var mesh := {"packed_vertices": _floats(faces), "indices": range(faces.size())}
	return _sized({"triangle_mesh": mesh}, faces.size())


# Godot centres a height map, and leaves a hole around each height that is not a number.
static func _height_field(shape: HeightMapShape3D) -> Geometry:
	var columns := shape.map_width
	var rows := shape.map_depth
	var heights := PackedFloat32Array(shape.map_data).duplicate()
	var materials := PackedByteArray()
	materials.resize((columns - 1) * (rows - 1))
	for index in heights.size():
		if not is_finite(heights[index]):
			heights[index] = 0
			for row in _cells_beside(index / columns, rows):
				for column in _cells_beside(index % columns, columns):
					materials[row * (columns - 1) + column] = HOLE
	var field := {"columns": columns, "rows": rows, "heights": heights}
	if HOLE in materials:
		field.materials = materials
	var geometry := _sized({"height_field": field}, mini(columns, rows) - 1)
	geometry.placement.origin = Vector3(1 - columns, 0, 1 - rows) / 2
	return geometry


static func _cells_beside(sample: int, samples: int) -> PackedInt32Array:
	return range(maxi(sample - 1, 0), mini(sample + 1, samples - 1))


# Segments that follow on are joined, so that a body slides over their seams.
static func _polylines(segments: PackedVector2Array) -> Geometry:
	var chains: Array[Array] = []
	for index in range(0, segments.size() - 1, 2):
		if segments[index] == segments[index + 1]:
			continue
		if chains.is_empty() or chains[-1][-1] != segments[index]:
			chains.append([segments[index]])
		chains[-1].append(segments[index + 1])
	var geometry := Geometry.new() if chains else _sized({}, 0)
	for chain in chains:
		var closed: bool = chain.size() > 3 and chain[0] == chain[-1]
		geometry.with_shape({"polyline": {"points": chain.slice(int(closed)), "closed": closed}})
	return geometry


static func _floats(points: PackedVector3Array) -> PackedFloat32Array:
	if OS.has_feature("double"):
		return PackedFloat32Array(Array(points.to_byte_array().to_float64_array()))
	return points.to_byte_array().to_float32_array()


class Geometry:
	## By a name that follows from the content, so that equal shapes are sent once.
	var shapes: Dictionary[String, Dictionary] = {}
	## Where the daemon's shapes lie in the frame of Godot's.
	var placement := Transform3D.IDENTITY
	var note := ""

	func with_shape(shape: Dictionary) -> Geometry:
		var hashing := HashingContext.new()
		hashing.start(HashingContext.HASH_SHA256)
		hashing.update(var_to_bytes(shape))
		shapes["%s-%s" % [shape.keys()[0], hashing.finish().slice(0, 8).hex_encode()]] = shape
		return self

	func with_note(text: String) -> Geometry:
		note = note if note else text
		return self
