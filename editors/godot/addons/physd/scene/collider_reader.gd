@tool
extends RefCounted
## Turns the shapes of a body or area into the daemon's colliders.

const BodyReader := preload("body_reader.gd")
const Description := preload("description.gd")
const ShapeReader := preload("shape_reader.gd")
const Space := preload("space.gd")
const REPLACING := [Area3D.SPACE_OVERRIDE_REPLACE, Area3D.SPACE_OVERRIDE_COMBINE_REPLACE]
const SHEAR_TOLERANCE := 1e-3
## How a shape meets others, with the defaults: the index of its surface in the body, whether it is
## one-way, and its velocity as a conveyor in world axes.
const PLAIN_SURFACE := {"surface": 0, "one_way": false, "velocity": Vector3.ZERO}

var shapes := ShapeReader.new()


## Returns the node's enabled shapes. Each has a `key` that lasts through edits, the `node` that
## holds it, the index of its `surface`, its `collider`, and the `shape` that this names.
func read(body: Node, scene: Description) -> Array[Dictionary]:
	var found: Array[Dictionary] = []
	for part in _parts_of(body, scene):
		found.append_array(read_part(body, part.merged(PLAIN_SURFACE), scene))
	return found


## The same for one shape. [param part] has its `key`, `node`, `resource` and `transform` in the
## body, and the fields of [constant PLAIN_SURFACE].
func read_part(body: Node, part: Dictionary, scene: Description) -> Array[Dictionary]:
	var found: Array[Dictionary] = []
	var geometry := shapes.read(part.resource)
	var transform: Transform3D = Space.stretch_of(body) * part.transform * geometry.placement
	if geometry.note:
		scene.note(part.node, geometry.note)
	if Space.is_flat(transform.basis):
		scene.note(part.node, "It has a scale of 0, so it is left out.")
		return found
	var shared := _placement(transform, part.node, scene)
	_read_surface(body, part, shared, scene)
	for name in geometry.shapes:
		var item := {"key": part.key + [found.size()], "node": part.node, "surface": part.surface}
		item.collider = shared.merged({"shape_name": name, "name": scene.name_of(part.node)})
		item.shape = geometry.shapes[name]
		found.append(item)
	return found


# Godot's shape owners hold the shapes of collision shapes, of polygons, and those added by code.
static func _parts_of(body: Node, scene: Description) -> Array[Dictionary]:
	var parts: Array[Dictionary] = []
	if body.is_class("CSGShape3D"):
		var meshes: Array = body.get_meshes()
		if meshes:
			parts.append({"key": [], "node": body, "resource": meshes[1], "transform": meshes[0]})
		return parts
	var velocity := Vector3.ZERO
	if body is StaticBody3D or body is StaticBody2D:
		velocity = Space.to_vector3(body.constant_linear_velocity)
		scene.note_ignored(body, ["constant_angular_velocity"])
	for id: int in body.get_shape_owners():
		if body.is_shape_owner_disabled(id):
			continue
		var holder: Node = body.shape_owner_get_owner(id) as Node
		holder = holder if holder != null and holder.is_inside_tree() else body
		if body.shape_owner_get_shape_count(id) == 0:
			scene.note(holder, "It has no shape, or its polygon is empty or crosses itself.")
		for index: int in body.shape_owner_get_shape_count(id):
			var part := {"key": [id, index], "node": holder, "velocity": velocity}
			if body is PhysicsBody2D:
				part.one_way = body.is_shape_owner_one_way_collision_enabled(id)
			part.resource = body.shape_owner_get_shape(id, index)
			part.transform = Space.to_3d(body.shape_owner_get_transform(id))
			parts.append(part)
	return parts


static func _placement(transform: Transform3D, node: Node, scene: Description) -> Dictionary:
	var pose := Space.rigid_part(transform, scene.planar)
	var stretch := pose.basis.transposed() * transform.basis
	var scale := Vector3(stretch.x.x, stretch.y.y, stretch.z.z)
	if (stretch * Vector3.ONE).distance_to(scale) > SHEAR_TOLERANCE * scale.length():
		scene.note(node, "It is sheared, by a skew or an unevenly scaled parent, which is ignored.")
	if scene.planar:
		scale.z = absf(scale.x)
	# Rounding must not make an even scale uneven, since a round shape would then become a hull.
	if Space.is_same_value(scale.abs(), Vector3.ONE * absf(scale.x)):
		scale = scale.sign() * (1.0 if is_equal_approx(absf(scale.x), 1) else absf(scale.x))
	return Space.to_message(pose).merged({"scale": scale})


static func _read_surface(
		body: Node, part: Dictionary, collider: Dictionary, scene: Description
) -> void:
	var to_collider: Quaternion = collider.rotation.inverse()
	var pose := Space.pose_of(body)
	if BodyReader.is_area(body):
		collider.sensor = true
		if body.gravity_space_override != Area3D.SPACE_OVERRIDE_DISABLED:
			var local := Transform3D(collider.rotation, collider.position)
			collider.field = _field(body, pose * local, scene)
	if part.velocity != Vector3.ZERO:
		collider.surface_velocity = to_collider * (part.velocity * pose.basis)
	if part.one_way:
		var up: Vector3 = Space.stretch_of(body).basis * part.transform.basis * Vector3(0, -1, 0)
		collider.one_way_normal = to_collider * up.normalized()


# A field adds to the world's gravity, so one that replaces it takes that away.
static func _field(area: Node, pose: Transform3D, scene: Description) -> Dictionary:
	var field := {}
	var acceleration := Vector3.ZERO
	if area.gravity_space_override in REPLACING:
		acceleration -= scene.settings.gravity
	if area.gravity_point:
		field.radial_acceleration = area.gravity
		if area.gravity_point_unit_distance > 0:
			field.planet_radius = area.gravity_point_unit_distance
		var center := Space.global_of(area) * Space.to_vector3(area.gravity_point_center)
		if center.distance_to(pose.origin) > 0.02 * scene.settings.length_unit:
			scene.note(area, "It pulls to each shape's origin, not to gravity_point_center.")
	else:
		acceleration += Space.to_vector3(area.gravity_direction) * area.gravity
	field.acceleration = acceleration * pose.basis
	return field
