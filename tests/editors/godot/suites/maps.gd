extends "comparing_suite.gd"
## Tile maps and grid maps, against Godot's own physics.

const Difference := preload("res://addons/physd/scene/difference.gd")
const Levels := preload("levels.gd")
const Tile := Levels.Tile
const Item := Levels.Item

var level: Node
var world: PhysdWorld
var random := RandomNumberGenerator.new()


func tile_map(root: Node, properties := {}) -> TileMapLayer:
	return make(TileMapLayer.new(), properties.merged({"tile_set": Levels.tile_set()}), root)


func grid_map(root: Node, properties := {}) -> GridMap:
	return make(GridMap.new(), properties.merged({"mesh_library": Levels.mesh_library()}), root)


func open_level(planar: bool):
	level = new_root(planar, func(_root): pass)
	world = make(PhysdWorld.new(), {"address": daemon.address, "autostart": false}, level)
	random.seed = 1


func start():
	var result := await world.start(true)
	check(result.ok, result)


## Casts rays at `places` in the map's frame, from outside everything, in Godot and in the daemon.
func check_rays(what: String, map: Node, places: Variant, mask := 0xFFFFFFFF):
	for tick in 2:
		await get_tree().physics_frame
	var wanted := []
	var found := {}
	var cast := func(index, from, to): found[index] = (await world.intersect_ray(from, to, mask)).value
	while wanted.size() < 400:
		var from = map.to_global(random_point(places))
		var to = map.to_global(random_point(places))
		if not is_inside_something(map, from):
			cast.call(wanted.size(), from, to)
			wanted.append(ray_in_godot(map, from, to, mask))
	await until(func(): return found.size() == wanted.size(), "all rays are answered")
	var hits := wanted.filter(func(hit): return not hit.is_empty()).size()
	check(hits > 20, "%s: only %d rays hit" % [what, hits])
	for index in wanted.size():
		equal(found[index].get("collider"), wanted[index].get("collider"), what)
		if found[index] and wanted[index]:
			near(found[index].position, wanted[index].position, 0.2 if map is Node2D else 0.01, what)


func random_point(places: Variant) -> Variant:
	var point = places.position
	for axis in 2 if point is Vector2 else 3:
		point[axis] += random.randf() * places.size[axis]
	return point


func ray_in_godot(map: Node, from: Variant, to: Variant, mask: int) -> Dictionary:
	if map is Node2D:
		return map.get_world_2d().direct_space_state.intersect_ray(PhysicsRayQueryParameters2D.create(from, to, mask))
	return map.get_world_3d().direct_space_state.intersect_ray(PhysicsRayQueryParameters3D.create(from, to, mask))


func is_inside_something(map: Node, point: Variant) -> bool:
	if map is Node2D:
		return map.get_world_2d().direct_space_state.intersect_point(make(PhysicsPointQueryParameters2D.new(), {"position": point})).size() > 0
	return map.get_world_3d().direct_space_state.intersect_point(make(PhysicsPointQueryParameters3D.new(), {"position": point})).size() > 0


func scatter(map: Node, count: int, tiles: Array, variants: Array):
	for patch in count:
		var cells := Rect2i(random.randi_range(-9, 7), random.randi_range(-9, 7), random.randi_range(1, 3), random.randi_range(1, 3))
		Levels.paint(map, cells, tiles[random.randi() % tiles.size()], variants[random.randi() % variants.size()])


func test_tiles_lie_where_godot_has_them():
	open_level(true)
	var flips := range(8).map(func(bits): return bits * TileSetAtlasSource.TRANSFORM_FLIP_H)
	var map := tile_map(level)
	var places := Rect2(-320, -320, 640, 640)
	scatter(map, 40, Tile.values(), flips)
	scatter(map, 16, [Tile.SLOPE], flips + flips.map(func(flags): return flags + 1))
	map.set_cell(Vector2i(0, 12), 7, Vector2i.ZERO)
	await start()
	await check_rays("tiles", map, places)
	await check_rays("the second physics layer", map, places, 2)
	for transform in [Transform2D(0.4, Vector2(2, 2), 0, Vector2(70, 9)), Transform2D(-1, Vector2(-1.5, 0.7), 0, Vector2.ONE)]:
		map.transform = transform
		await world.sync()
		await check_rays(str(transform), map, places)
	equal(world.get_notes(), [] as Array[Dictionary])


func test_tiles_of_other_shapes():
	open_level(true)
	await start()
	var cases := [
		[Tile.DIAMOND, {"tile_shape": TileSet.TILE_SHAPE_ISOMETRIC}],
		[Tile.DIAMOND, {"tile_shape": TileSet.TILE_SHAPE_ISOMETRIC, "tile_layout": TileSet.TILE_LAYOUT_DIAMOND_DOWN}],
		[Tile.HEXAGON, {"tile_shape": TileSet.TILE_SHAPE_HEXAGON}],
		[Tile.FULL, {"tile_shape": TileSet.TILE_SHAPE_HALF_OFFSET_SQUARE, "tile_offset_axis": TileSet.TILE_OFFSET_AXIS_VERTICAL}],
		[Tile.FULL, {"tile_size": Vector2i(40, 32)}],
	]
	for case in cases:
		var map := tile_map(level)
		make(map.tile_set, case[1])
		scatter(map, 40, [case[0]], [0])
		await check_rays(str(case), map, Rect2(-320, -240, 640, 480))
		var is_merged := world.mirror.colliders.size() < map.get_used_cells().size()
		equal(is_merged, case[0] != Tile.HEXAGON, "whether %s is merged" % [case])
		map.free()


func test_grid_cells_lie_where_godot_has_them():
	open_level(false)
	var map := grid_map(level, {"collision_layer": 4})
	var places := AABB(Vector3(-20, -4, -20), Vector3(40, 7, 40))
	# In Godot a ray misses the back of a triangle, so one from inside a mesh would differ.
	scatter(map, 70, Item.values().filter(func(item): return item != Item.MESH_CUBE), range(24))
	map.set_cell_item(Vector3i.ZERO, Item.CUBE)
	map.set_cell_item(Vector3i(3, 0, 0), 99)
	await start()
	await check_rays("cells", map, places, 4)
	for properties in [{"cell_center_x": false, "cell_center_y": false}, {"cell_size": Vector3(2, 1, 2.5)}, {"cell_scale": 0.8}, {"position": Vector3.ONE, "rotation": Vector3(0.2, 1, 0)}]:
		make(map, properties)
		await world.sync()
		await check_rays(str(properties), map, places)
	map.mesh_library.get_item_shapes(Item.CUBE)[0].size = Vector3(1, 3, 1)
	await world.sync()
	await check_rays("an edited shape", map, places)
	equal(world.get_notes(), [] as Array[Dictionary])


func test_tiles_have_their_surfaces():
	await compare("a tile", true, 60, 0.06, func(root):
		var map := tile_map(root, {"rotation": PI})
		Levels.paint(map, Rect2i(-9, -1, 18, 1), Tile.BELT, TileSetAtlasSource.TRANSFORM_FLIP_H)
		probe(root, {"position": Vector2(0, -10)}, box(Vector2(60, 20)))
		map = tile_map(root, {"position": Vector2(1000, 0)})
		Levels.paint(map, Rect2i(-4, 0, 30, 1), Tile.ICE)
		probe(root, {"position": Vector2(1000, -10), "linear_velocity": Vector2(200, 0), "collision_mask": 3}, box(Vector2(60, 20)))
		Levels.paint(map, Rect2i(-4, 3, 30, 1), Tile.FULL)
		probe(root, {"position": Vector2(1600, -10)}, box(Vector2(60, 20)))
		map = tile_map(root, {"position": Vector2(3000, 0)})
		Levels.paint(map, Rect2i(-2, 0, 4, 1), Tile.LEDGE, TileSetAtlasSource.TRANSFORM_FLIP_V)
		probe(root, {"position": Vector2(3000, 70), "linear_velocity": Vector2(0, -560), "lock_rotation": true})
		Levels.paint(map, Rect2i(8, -3, 4, 4), Tile.LEDGE)
		probe(root, {"position": Vector2(3320, 50), "linear_velocity": Vector2(0, -410), "lock_rotation": true}, box(Vector2(10, 10)))
		for property in ["enabled", "collision_enabled"]:
			map = tile_map(root, {property: false, "position": Vector2(-500 * root.get_child_count(), 0)})
			Levels.paint(map, Rect2i(-2, 0, 4, 1), Tile.FULL)
			Levels.paint(tile_map(root, {"position": map.position + Vector2(0, 90), "visible": false}), Rect2i(-2, 0, 4, 1), Tile.FULL)
			probe(root, {"position": map.position + Vector2(0, -30)}))
	equal(notes.size(), 0, "the number of notes")


func test_grid_cells_have_their_material_and_layer():
	await compare("a cell", false, 60, 0.06, func(root):
		var map := grid_map(root, {"physics_material": make(PhysicsMaterial.new(), {"friction": 0.2}), "collision_layer": 2, "collision_mask": 0})
		Levels.paint(map, Rect2i(-1, -1, 9, 2), Item.CUBE)
		probe(root, {"position": Vector3(0.5, 0.1, 1), "linear_velocity": Vector3(1.8, 0, 0), "collision_mask": 2}, box(Vector3(1, 0.2, 1)))
		probe(root, {"position": Vector3(9, 1, 0), "gravity_scale": 0.3})
		Levels.paint(map, Rect2i(0, 5, 1, 1), Item.MESH_CUBE)
		probe(root, {"position": Vector3(1, 1, 11), "collision_mask": 2}))


func test_nothing_catches_on_the_seams():
	for case in [[true, Tile.FULL], [true, Tile.HEXAGON], [false, Item.CUBE], [false, Item.MESH_CUBE], [false, Item.TABLE]]:
		var planar: bool = case[0]
		var unit := 16.0 if planar else 1.0
		var along = Vector2(16, 0) if planar else Vector3.RIGHT
		var up = Vector2(0, -16) if planar else Vector3.UP
		open_level(planar)
		var map: Node = tile_map(level) if planar else grid_map(level)
		if case == [true, Tile.HEXAGON]:
			# These are flat on top, and cannot be merged.
			Levels.data_of(map.tile_set, Tile.HEXAGON).set_collision_polygon_points(0, 0, [Vector2(-16, -16), Vector2(16, -16), Vector2(16, 0), Vector2(0, 16), Vector2(-16, 0)])
		Levels.paint(map, Rect2i(-3, 0 if planar else -1, 60, 2), case[1])
		var slippery := material({"friction": 0}).merged({"linear_damp_mode": 1, "collision_layer": 2})
		var crate: Node = probe(level, slippery.merged({"position": up / 2, "linear_velocity": along * 15}), box((Vector2.ONE if planar else Vector3.ONE) * unit))
		var walker: Node = CharacterBody2D.new() if planar else CharacterBody3D.new()
		add_body(level, walker, crate.get_child(0).shape, {"position": up * 0.6 - along * 3, "collision_layer": 4})
		await start()
		await world.move_character(walker, along * 12)
		await world.step(300)
		await settle(world.mirror, world.get_world_name())
		near(crate.position, up / 2 + along * 75, 0.05 * unit, "a box on %s" % [case])
		near(Space.global_of(crate).basis.x, Vector3.RIGHT, 0.01, "its turn")
		near(walker.position, up / 2 + along * 57, 0.1 * unit, "a character on %s" % [case])
		level.free()


func test_painting_applies_by_itself_and_signals_give_the_map():
	for planar in [true, false]:
		open_level(planar)
		var map: Node = tile_map(level) if planar else grid_map(level)
		var crate: Node = probe(level, {"position": Vector2(80, -25) if planar else Vector3(5, 0.25, 1)})
		var heard := []
		world.body_entered.connect(func(a, b): heard.append(["entered", a, b]))
		world.body_exited.connect(func(a, b): heard.append(["exited", a, b]))
		await start()
		Levels.paint(map, Rect2i(0, 0, 9, 1), 0)
		var id := world.get_body_id(map)
		var has_colliders := func(count): return world.mirror.get_colliders(id).size() == count
		await until(has_colliders.bind(1), "the painted row arrives")
		await world.set_paused(false)
		await until(func(): return heard.size() > 0, "the crate lands")
		Levels.erase(map, Rect2i(6, 0, 1, 1))
		await until(has_colliders.bind(2), "the row is split")
		var tick := world.mirror.tick
		await until(func(): return world.mirror.tick > tick + 5, "some steps pass")
		equal(heard, [["entered", map, crate]], "what is signalled while the crate rests")
		Levels.erase(map, Rect2i(1, 0, 3, 1))
		await until(func(): return absf(crate.position.y) > (200 if planar else 3), "the crate falls through the hole")
		equal(heard[-1], ["exited", map, crate])
		level.free()


func test_switching_and_editing_tiles_applies_by_itself():
	open_level(true)
	await start()
	var map: TileMapLayer = make(TileMapLayer.new(), {}, level)
	var is_in_world := func(): return world.mirror.bodies.has(world.get_body_id(map))
	await frames(3)
	map.tile_set = Levels.tile_set()
	scatter(map, 40, [Tile.PICTURE, Tile.ICE], [0])
	await until(is_in_world, "a map that is given a tile set arrives")
	map.enabled = false
	await until(func(): return world.mirror.colliders.is_empty(), "a disabled map goes")
	map.enabled = true
	await until(is_in_world, "it comes back")
	Levels.add_polygon(Levels.data_of(map.tile_set, Tile.PICTURE), 0, Levels.OUTLINES[Tile.SLOPE])
	map.tile_set.remove_physics_layer(1)
	await check_rays("an edited tile set", map, Rect2(-320, -320, 640, 640))


func test_a_kinematic_map_carries_a_body_and_scene_tiles_are_bodies():
	open_level(true)
	var map := tile_map(level, {"use_kinematic_bodies": true})
	Levels.paint(map, Rect2i(-2, 0, 4, 1), Tile.FULL)
	var coin := PackedScene.new()
	var area: Node = add_body(null, Area2D.new(), CircleShape2D.new(), {"name": "Coin"})
	area.get_child(0).owner = area
	coin.pack(area)
	area.free()
	var scenes := TileSetScenesCollectionSource.new()
	map.set_cell(Vector2i(0, -5), map.tile_set.add_source(scenes), Vector2i.ZERO, scenes.create_scene_tile(coin))
	var crate: Node = probe(level, {"position": Vector2(0, -25)})
	await start()
	await world.set_paused(false)
	for pixel in 30:
		map.position.y -= 1
		await until(func(): return absf(world.mirror.get_pose(world.get_body_id(map)).origin.y - map.position.y) < 0.01, "the map follows its node")
	await world.set_paused(true)
	await world.step(60)
	await settle(world.mirror, world.get_world_name())
	near(crate.position, Vector2(0, -55), 0.5, "the crate")
	near(world.mirror.get_pose(world.get_body_id(map.get_child(0))).origin, Vector3(16, -174, 0), 0.01, "the coin")


func test_only_what_changed_is_sent():
	for planar in [true, false]:
		open_level(planar)
		var map: Node = tile_map(level) if planar else grid_map(level)
		Levels.paint(map, Rect2i(0, 0, 200, 200), 0)
		Levels.paint(map, Rect2i(50, 50, 90, 90), 1, TileSetAtlasSource.TRANSFORM_TRANSPOSE if planar else 7)
		await start()
		equal(world.mirror.colliders.size(), 13 * 13, "the number of colliders")
		var reader := PhysdSceneReader.new()
		var first := reader.read(level)
		var second := reader.read(level)
		check(first.collider_groups == second.collider_groups, "an unchanged map is not read again")
		Levels.erase(map, Rect2i(20, 20, 1, 1))
		Levels.paint(map, Rect2i(-5, 0, 1, 1), 2)
		var third := reader.read(level)
		var kinds := Difference.new(second, third, true).commands.map(func(command): return command.keys()[0])
		equal([kinds.count("remove_collider"), kinds.count("add_collider"), kinds.count("update_collider")], [1, 5, 0])
		equal(third.collider_groups.values().filter(func(group): return group not in second.collider_groups.values()).size(), 2, "the number of chunks that are read")
		level.free()


func test_many_edits_give_what_a_fresh_reading_does():
	for planar in [true, false]:
		open_level(planar)
		var map: Node = tile_map(level) if planar else grid_map(level)
		var reader := PhysdSceneReader.new()
		for round in 40:
			scatter(map, random.randi_range(1, 30), [-1, -1, 0, 1, 2, 3], [0])
			if round % 13 == 12:
				map.clear()
			await frames(round % 2)
			equal(content_of(reader.read(level)), content_of(PhysdSceneReader.new().read(level)), "round %d" % round)
		level.free()


func content_of(scene: RefCounted) -> Array:
	var colliders: Array = scene.get_colliders().map(func(collider): return str(collider.merged({"id": 0}, true)))
	colliders.sort()
	return colliders


func test_what_a_map_cannot_carry_over_is_listed():
	var script := GDScript.new()
	script.source_code = "extends TileMapLayer\nfunc _tile_data_runtime_update(_cell, _data): pass"
	script.reload()
	await simulate(new_root(true, func(root):
		var map := tile_map(root, {"name": "Odd", "script": script})
		Levels.data_of(map.tile_set, Tile.FULL).set_constant_angular_velocity(0, 1)
		Levels.paint(map, Rect2i(0, 0, 3, 1), Tile.FULL)
		Levels.paint(map, Rect2i(40000, 0, 1, 1), Tile.FULL)
		make(TileMap.new(), {"name": "Old", "tile_set": Levels.tile_set()}, root)), 1)
	for note in [["Odd", "angular velocity"], ["Odd", "runtime_update"], ["Odd", "32,767"], ["Old", "TileMapLayer"]]:
		has_note(note[0], note[1])
	await simulate(new_root(false, func(root):
		Levels.paint(grid_map(root, {"name": "Eggs", "scale": Vector3(1, 2, 1)}), Rect2i(0, 0, 5, 5), Item.BALL)), 1)
	has_note("Eggs", "hull")
	equal(notes.size(), 1, "the number of notes")
