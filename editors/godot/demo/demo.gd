extends Node
## What the 3D and 2D demos share: the keys, the score, and the state of the connection.

const HELP := "Drag a body with the mouse. Space kicks the ball, R starts again, Tab goes to %s."

var goals := 0
var drag: PhysdDrag

var _connection := "Connecting..."

@onready var world: PhysdWorld = $PhysdWorld


func _ready() -> void:
	world.started.connect(_set_connection.bind(""))
	world.connection_restored.connect(_set_connection.bind(""))
	world.connection_lost.connect(_on_problem)
	world.stopped.connect(_on_problem)
	world.body_entered.connect(_on_body_entered)
	_show_status()


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.button_index == MOUSE_BUTTON_LEFT:
		if drag != null:
			drag.release()
		drag = null
		if event.pressed and world.is_running():
			_grab(event.position)
	elif event is InputEventMouseMotion and drag != null:
		drag.target = _point_under(event.position)
	elif event is InputEventKey and event.pressed and not event.echo:
		_on_key(event.keycode)


func _on_key(key: Key) -> void:
	match key:
		KEY_SPACE:
			world.apply_impulse($Ball, _kick())
		KEY_R:
			get_tree().reload_current_scene()
		KEY_TAB:
			get_tree().change_scene_to_file("res://demo/demo_%s.tscn" % _other_demo().to_lower())


func _on_body_entered(node: Node, other: Node) -> void:
	if node == $Goal and other == $Ball:
		goals += 1
		_show_status()


func _on_problem(problem: PhysdResult) -> void:
	_set_connection(problem.message)


func _set_connection(text: String) -> void:
	_connection = text
	_show_status()


func _show_status() -> void:
	$Hud/Status.text = "%s\nGoals: %d\n%s" % [HELP % _other_demo(), goals, _connection]


func _other_demo() -> String:
	return "3D" if is_class("Node2D") else "2D"


# The button may have been let go while the query was under way.
func _start_drag(hit: Dictionary, point: Variant) -> void:
	if drag == null and Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT):
		drag = PhysdDrag.new(world, hit.body_id, point)


# Each demo has its own versions of these three.
func _grab(_mouse: Vector2) -> void:
	pass


func _point_under(_mouse: Vector2) -> Variant:
	return null


func _kick() -> Variant:
	return null
