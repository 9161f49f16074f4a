@tool
extends EditorPlugin


func _ready():
	if OS.has_environment("SUITE"):
		var suite = load("res://tests/%s.gd" % OS.get_environment("SUITE")).new()
		suite.plugin = self
		add_child(suite)
