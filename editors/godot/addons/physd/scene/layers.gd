@tool
extends RefCounted
## Chooses the daemon's filters so that the same pairs meet as in Godot.
##
## In Godot one mask is enough, if it belongs to an area or to a body that reacts. In the daemon
## both masks must match. So a body that never reacts gets a full mask. Where a pair still lacks a
## match, one side is also put in a layer that the scene does not use, and the other looks for that.

enum Role { PASSIVE, REACTING, AREA }

const BodyReader := preload("body_reader.gd")
const Description := preload("description.gd")
const Surface := preload("surface.gd")
const ALL := 0xFFFFFFFF

## The layers that were borrowed, as bits.
var borrowed := 0

var _scene: Description
var _groups: Array[Group] = []
var _group_of_surface: Dictionary[Surface, Group] = {}
# Layer 1 is never borrowed, since colliders that are added by commands are in it by default.
var _in_use := 1


func _init(scene: Description, surfaces: Array[Surface]) -> void:
	_scene = scene
	_sort_into_groups(surfaces)
	for seeker in _groups:
		for other in _groups:
			if _should_meet(seeker, other) and seeker.full_mask() & other.layers == 0:
				_lend_layer(other)
	for seeker in _groups:
		seeker.daemon_mask = seeker.full_mask() & ~borrowed
		for other in _groups:
			if _should_meet(seeker, other):
				seeker.daemon_mask |= other.borrowed
				_note_if_one_sided(seeker, other)


func filter_of(surface: Surface) -> Dictionary:
	var group := _group_of_surface[surface]
	return {"layers": group.layers | group.borrowed, "mask": group.daemon_mask}


func _sort_into_groups(surfaces: Array[Surface]) -> void:
	var by_key := {}
	for surface in surfaces:
		var group := _describe(surface)
		var key := [group.role, group.layers, group.mask, group.monitorable]
		if not by_key.has(key):
			by_key[key] = group
			_groups.append(group)
		_group_of_surface[surface] = by_key[key]
		by_key[key].nodes.append(surface.node)
		_in_use |= group.layers


func _describe(surface: Surface) -> Group:
	var node := surface.node
	var group := Group.new()
	group.layers = surface.layers
	if BodyReader.is_area(node):
		group.role = Role.AREA
		group.monitorable = node.monitorable
		if node.monitoring or node.gravity_space_override != Area3D.SPACE_OVERRIDE_DISABLED:
			group.mask = node.collision_mask
	elif _scene.is_simulated(surface.body_id):
		group.role = Role.REACTING
		group.mask = node.collision_mask
	return group


static func _should_meet(a: Group, b: Group) -> bool:
	return (a != b or a.nodes.size() > 1) and (a.detects(b) or b.detects(a))


func _lend_layer(group: Group) -> void:
	var layer := 1 << 31
	while layer & (_in_use | borrowed):
		layer >>= 1
	if group.borrowed == 0:
		group.borrowed = layer
		borrowed |= layer
	if group.borrowed == 0:
		for node in group.nodes:
			_scene.note(node, "No layer is unused, so it meets only what is in its own mask.")


func _note_if_one_sided(group: Group, other: Group) -> void:
	if group.role == Role.REACTING and other.role == Role.REACTING and not group.detects(other):
		if not group.is_noted:
			group.is_noted = true
			for node in group.nodes:
				_scene.note(node, "It is also pushed by bodies that have it in their mask alone.")


## Surfaces that meet the same things.
class Group:
	var role := Role.PASSIVE
	var layers := 0
	var mask := 0
	var monitorable := false
	var nodes: Array[Node] = []
	var borrowed := 0
	var daemon_mask := 0
	var is_noted := false

	func full_mask() -> int:
		return ALL if role == Role.PASSIVE else mask

	func detects(other: Group) -> bool:
		var is_visible := other.role != Role.AREA or role == Role.AREA and other.monitorable
		return is_visible and mask & other.layers != 0
