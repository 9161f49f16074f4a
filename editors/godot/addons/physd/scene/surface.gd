@tool
extends RefCounted
## The colliders of a body that share their collision layers and their material. A tile map has a
## surface for each of its physics layers, and any other body has one.

const Maps := preload("maps/maps.gd")

var body_id: int
var node: Node
var layers: int
## Null stands for Godot's default.
var material: PhysicsMaterial


static func all_of(body: Node, id: int) -> Array:
	var kind := Maps.kind_of(body)
	if kind == null:
		return [new(body, id, body.collision_layer, body.get("physics_material_override"))]
	var surfaces := []
	for surface: Dictionary in kind.surfaces_of(body):
		surfaces.append(new(body, id, surface.layers, surface.material))
	return surfaces


func _init(body: Node, id: int, in_layers: int, made_of: PhysicsMaterial) -> void:
	node = body
	body_id = id
	layers = in_layers
	material = made_of
