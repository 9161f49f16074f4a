@tool
extends RefCounted
## Tells what a node becomes in the daemon.

const Maps := preload("maps/maps.gd")
const LEFT_OUT: Array[String] = [
	"SoftBody3D", "PhysicalBone3D", "PhysicalBone2D", "VehicleWheel3D"
]


## Whether a node may become a body, a collider or a joint.
static func is_physical(node: Node) -> bool:
	return is_joint(node) or is_shape(node) or is_body(node) or Maps.kind_of(node) != null


static func is_shape(node: Node) -> bool:
	var is_2d := node is CollisionShape2D or node is CollisionPolygon2D
	return is_2d or node is CollisionShape3D or node is CollisionPolygon3D


static func is_body(node: Node) -> bool:
	if node.is_class("CSGShape3D"):
		return node.is_root_shape() and node.use_collision
	if node is CollisionObject2D or node is CollisionObject3D:
		return true
	return Maps.kind_of(node) != null and Maps.kind_of(node).has_collision(node)


static func is_left_out(node: Node) -> bool:
	var type := node.get_class()
	if type == "TileMap":
		return node.tile_set != null and node.tile_set.get_physics_layers_count() > 0
	return type in LEFT_OUT


static func is_joint(node: Node) -> bool:
	return node is Joint2D or node is Joint3D
