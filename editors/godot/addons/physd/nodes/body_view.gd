@tool
extends RefCounted
## Makes plain meshes or polygons that show a mirrored body's colliders.

const Space := preload("../scene/space.gd")
const SOLID_COLOR := Color(0.55, 0.68, 0.85)
const SENSOR_COLOR := Color(0.3, 0.9, 0.5, 0.25)
# A plane is drawn this many metres wide.
const PLANE_SIZE := 200.0
const ROUND_CORNERS := 32
const HOLE := 255


## Replaces the children of [param view], which is a Node2D for a planar world.
static func fill(view: Node, mirror: PhysdMirror, id: int) -> void:
	for child in view.get_children():
		if child.has_meta(&"physd_collider"):
			child.free()
	for collider: Dictionary in mirror.get_colliders(id):
		var color := SENSOR_COLOR if collider.get("sensor", false) else SOLID_COLOR
		var basis := Basis(collider.get("rotation", Quaternion.IDENTITY) as Quaternion)
		basis *= Basis.from_scale(collider.get("scale", Vector3.ONE))
		var transform := Transform3D(basis, collider.get("position", Vector3.ZERO))
		var child: Node
		if view is Node2D:
			child = _draw_2d(mirror.get_shape(collider), color, mirror.settings.length_unit)
			child.transform = Space.to_2d(transform)
		else:
			child = _draw_3d(mirror.get_shape(collider), color, mirror.settings.length_unit)
			child.transform = transform
		child.set_meta(&"physd_collider", collider.id)
		view.add_child(child)


static func make_material(color: Color) -> StandardMaterial3D:
	var material := StandardMaterial3D.new()
	material.albedo_color = color
	material.cull_mode = BaseMaterial3D.CULL_DISABLED
	if color.a < 1:
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
		material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	return material


static func _draw_3d(shape: Dictionary, color: Color, unit: float) -> MeshInstance3D:
	var instance := MeshInstance3D.new()
	instance.mesh = _mesh_of(shape, unit)
	instance.material_override = make_material(color)
	return instance


static func _mesh_of(shape: Dictionary, unit: float) -> Mesh:
	match shape:
		{"box": var box, ..}:
			return _with(BoxMesh.new(), {"size": 2 * box.half_extents})
		{"sphere": var ball, ..}:
			return _with(SphereMesh.new(), {"radius": ball.radius, "height": 2 * ball.radius})
		{"capsule": var pill, ..}:
			var height: float = 2 * (pill.half_height + pill.radius)
			return _with(CapsuleMesh.new(), {"radius": pill.radius, "height": height})
		{"cylinder": var tube, ..}:
			return _cone(tube.radius, tube.radius, tube.half_height)
		{"cone": var cone, ..}:
			return _cone(cone.radius, cone.top_radius, cone.half_height)
		{"tapered_capsule": var pill, ..}:
			return _tapered_capsule(pill)
		{"convex_hull": var hull, ..}:
			var points := _points(hull, "points")
			return _with(ConvexPolygonShape3D.new(), {"points": points}).get_debug_mesh()
		{"triangle_mesh": var mesh, ..}:
			return _triangles(_points(mesh, "vertices"), mesh.indices)
		{"height_field": var field, ..}:
			return _terrain(field)
		{"plane": _, ..}:
			return _with(PlaneMesh.new(), {"size": Vector2.ONE * PLANE_SIZE * unit})
	return null


static func _with(object: Object, properties: Dictionary) -> Object:
	for property: String in properties:
		object.set(property, properties[property])
	return object


static func _cone(bottom: float, top: float, half_height: float) -> Mesh:
	var sizes := {"bottom_radius": bottom, "top_radius": top, "height": 2 * half_height}
	return _with(CylinderMesh.new(), sizes)


static func _tapered_capsule(pill: Dictionary) -> Mesh:
	var tool := SurfaceTool.new()
	tool.append_from(_cone(pill.bottom_radius, pill.top_radius, pill.half_height), 0, Transform3D())
	for end: Array in [[pill.bottom_radius, Vector3.DOWN], [pill.top_radius, Vector3.UP]]:
		var ball := _mesh_of({"sphere": {"radius": end[0]}}, 1)
		tool.append_from(ball, 0, Transform3D(Basis.IDENTITY, end[1] * pill.half_height))
	return tool.commit()


static func _points(shape: Dictionary, field: String) -> PackedVector3Array:
	var points := PackedVector3Array(shape[field])
	var packed: PackedFloat32Array = shape["packed_" + field]
	for index in range(0, packed.size(), 3):
		points.append(Vector3(packed[index], packed[index + 1], packed[index + 2]))
	return points


static func _triangles(vertices: PackedVector3Array, indices: Array) -> Mesh:
	var tool := SurfaceTool.new()
	tool.begin(Mesh.PRIMITIVE_TRIANGLES)
	tool.set_smooth_group(-1)
	for index: int in indices:
		tool.add_vertex(vertices[index])
	tool.generate_normals()
	return tool.commit()


static func _terrain(field: Dictionary) -> Mesh:
	var columns: int = field.columns
	var vertices := PackedVector3Array()
	var indices := []
	for row: int in field.rows:
		for column in columns:
			var at := vertices.size()
			vertices.append(Vector3(column, field.heights[at], row))
			if row + 1 == field.rows or column + 1 == columns:
				continue
			if field.materials.is_empty() or field.materials[at - row] != HOLE:
				var below := at + columns
				indices.append_array([at, at + 1, below, at + 1, below + 1, below])
	return _triangles(vertices, indices)


static func _draw_2d(shape: Dictionary, color: Color, unit: float) -> Node2D:
	if not shape.has("polyline"):
		return _with(Polygon2D.new(), {"polygon": _outline(shape, unit), "color": color})
	var line := {"points": _flatten(shape.polyline.points), "closed": shape.polyline.closed}
	return _with(Line2D.new(), line.merged({"default_color": color, "width": 0.03 * unit}))


static func _outline(shape: Dictionary, unit: float) -> PackedVector2Array:
	match shape:
		{"box": var box, ..}:
			var half := Vector2(box.half_extents.x, box.half_extents.y)
			return [-half, Vector2(half.x, -half.y), half, Vector2(-half.x, half.y)]
		{"sphere": var disc, ..}:
			return _stadium(disc.radius, 0)
		{"capsule": var pill, ..}:
			return _stadium(pill.radius, pill.half_height)
		{"convex_hull": var hull, ..}:
			return Geometry2D.convex_hull(_flatten(_points(hull, "points"))).slice(1)
		{"plane": _, ..}:
			var far := PLANE_SIZE * unit / 2
			return [Vector2(-far, 0), Vector2(far, 0), Vector2(far, -far), Vector2(-far, -far)]
	return []


static func _stadium(radius: float, half_height: float) -> PackedVector2Array:
	var points := PackedVector2Array()
	for corner in ROUND_CORNERS:
		var point := Vector2.from_angle(TAU * (corner + 0.5) / ROUND_CORNERS) * radius
		points.append(point + Vector2(0, signf(point.y) * half_height))
	return points


static func _flatten(points: Variant) -> PackedVector2Array:
	var flat := PackedVector2Array()
	for point: Vector3 in points:
		flat.append(Vector2(point.x, point.y))
	return flat
