extends SceneTree
## Runs the suite that the variable SUITE names as a game.


func _initialize():
	root.add_child(load("res://tests/%s.gd" % OS.get_environment("SUITE")).new())
