extends SceneTree
## A game that quits with calls under way. Its lease is too long to end its world.


func _initialize():
	var demo: Node = load("res://demo/demo_3d.tscn").instantiate()
	var world: PhysdWorld = demo.get_node("PhysdWorld")
	world.address = OS.get_cmdline_user_args()[0]
	world.world_name = "quitter"
	world.lease_seconds = 9000
	root.add_child(demo)
	await world.body_entered
	await world.sync()
	print("playing")
	world.apply_impulse(demo.get_node("Ball"), Vector3.UP)
	world.intersect_ray(Vector3.UP, Vector3.DOWN)
	quit()
