extends RefCounted
## Translates between Godot's form of a ray or shape query and the daemon's.

const ShapeReader := preload("../scene/shape_reader.gd")
const Space := preload("../scene/space.gd")


static func ray(from: Variant, to: Variant, filter: Dictionary) -> Dictionary:
	var cast := {"origin": from, "direction": to - from, "max_distance": from.distance_to(to)}
	return {"ray_cast": cast.merged({"filter": filter})}


## It is empty if the shape is not one solid piece.
static func overlap(shape: Resource, transform: Variant, filter: Dictionary) -> Dictionary:
	var geometry := ShapeReader.new().read(shape)
	if geometry.shapes.size() != 1:
		return {}
	var pose := Space.rigid_part(Space.to_3d(transform), transform is Transform2D)
	var placed := Space.to_message(pose * geometry.placement)
	return {"overlap": placed.merged({"shape": geometry.shapes.values()[0], "filter": filter})}


## [param hit] is a `QueryHit` with its `node`.
static func to_godot_hit(hit: Dictionary, planar: bool) -> Dictionary:
	var found := {"collider": hit.node, "body_id": hit.body}
	for field: Array in [["position", "point"], ["normal", "normal"]]:
		var vector: Vector3 = hit.get(field[1], Vector3.ZERO)
		found[field[0]] = Space.to_vector2(vector) if planar else vector
	return found
