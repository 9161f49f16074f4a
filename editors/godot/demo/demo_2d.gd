extends "demo.gd"


func _grab(mouse: Vector2) -> void:
	var dot := CircleShape2D.new()
	dot.radius = 1
	var found := await world.intersect_shape(dot, Transform2D(0, mouse))
	for hit: Dictionary in found.value.get("hits", []):
		if hit.collider is RigidBody2D:
			_start_drag(hit, mouse)


func _point_under(mouse: Vector2) -> Variant:
	return mouse


func _kick() -> Variant:
	return Vector2(200, -600)
