@tool
extends RefCounted
## Gives 2D and 3D nodes one form. A 2D scene lies in the xy plane, in pixels and with y down.

## Sets the daemon's tolerances for a 2D scene. Godot's 2D gravity of 980 implies the same.
const PIXELS_PER_METRE := 100.0
# A few times the rounding of a float.
const RELATIVE_NOISE := 1e-5


static func to_vector3(vector: Variant) -> Vector3:
	return Vector3(vector.x, vector.y, 0) if vector is Vector2 else vector


static func to_vector2(vector: Vector3) -> Vector2:
	return Vector2(vector.x, vector.y)


static func to_3d(transform: Variant) -> Transform3D:
	if transform is Transform3D:
		return transform
	var flat: Transform2D = transform
	return Transform3D(
			to_vector3(flat.x), to_vector3(flat.y), Vector3.BACK, to_vector3(flat.origin)
	)


static func to_2d(transform: Transform3D) -> Transform2D:
	var basis := transform.basis
	return Transform2D(to_vector2(basis.x), to_vector2(basis.y), to_vector2(transform.origin))


## A 2D rotation is an angle, and a 2D spin or torque is a number. Both are about z.
static func to_spin(spin: Variant) -> Vector3:
	return spin if spin is Vector3 else Vector3(0, 0, spin)


static func global_of(node: Node) -> Transform3D:
	return to_3d(node.get_global_transform())


## A node's position and rotation in the world, without its scale.
static func pose_of(node: Node) -> Transform3D:
	return rigid_part(global_of(node), node is CanvasItem)


## What is left of a node's global transform after its pose.
static func stretch_of(node: Node) -> Transform3D:
	return Transform3D((pose_of(node).inverse() * global_of(node)).basis)


## A mirror image is taken as flipped along x, so that a node that faces the other way is upright.
static func rigid_part(transform: Transform3D, planar: bool) -> Transform3D:
	var basis := transform.basis
	if basis.determinant() < 0:
		basis.x = -basis.x
	if planar:
		return Transform3D(Basis(Vector3.BACK, atan2(basis.x.y, basis.x.x)), transform.origin)
	var rotation := Quaternion.IDENTITY if is_flat(basis) else basis.get_rotation_quaternion()
	return Transform3D(Basis(rotation), transform.origin)


## Whether a basis has a scale of 0, and so no rotation.
static func is_flat(basis: Basis) -> bool:
	return not (basis.is_finite() and absf(basis.determinant()) > 1e-18)


## The `position` and `rotation` of a message.
static func to_message(pose: Transform3D) -> Dictionary:
	return {"position": pose.origin, "rotation": pose.basis.get_rotation_quaternion()}


## Compares messages or their parts, and ignores the rounding that transforms pick up.
static func is_same_value(a: Variant, b: Variant) -> bool:
	if typeof(a) != typeof(b):
		return false
	if a == b:
		return true
	match typeof(a):
		TYPE_VECTOR3:
			return a.distance_to(b) <= RELATIVE_NOISE * maxf(a.length(), 1.0)
		TYPE_QUATERNION:
			return minf((a - b).length(), (a + b).length()) <= RELATIVE_NOISE
		TYPE_DICTIONARY:
			for key: Variant in a:
				if not is_same_value(a[key], b.get(key)):
					return false
			return a.size() == b.size()
	return false
