extends "demo.gd"

var _grab_depth := 0.0

@onready var _camera: Camera3D = $Camera


func _grab(mouse: Vector2) -> void:
	var far := _camera.project_position(mouse, 100)
	var ray := await world.intersect_ray(_camera.global_position, far)
	if ray.ok and ray.value.get("collider") is RigidBody3D:
		_grab_depth = -_camera.to_local(ray.value.position).z
		_start_drag(ray.value, ray.value.position)


func _point_under(mouse: Vector2) -> Variant:
	return _camera.project_position(mouse, _grab_depth)


func _kick() -> Variant:
	return Vector3(-2, 5, 0)
