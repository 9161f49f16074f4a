@tool
extends RefCounted
## A Godot scene at one moment, as the daemon's messages. Each table is by id.

const ColliderGroup := preload("collider_group.gd")
const Nodes := preload("nodes.gd")

var root: Node
var planar := false
var settings := {}
var shapes: Dictionary[String, Dictionary] = {}
## Without their colliders.
var bodies: Dictionary[int, Dictionary] = {}
var joints: Dictionary[int, Dictionary] = {}
## By the body's id together with the group's key in that body.
var collider_groups: Dictionary[Array, ColliderGroup] = {}
## The nodes that they came from, which may since have been freed.
var body_nodes := {}
var joint_nodes := {}
## What could not be carried over. Each has a `path` from the root and a `text`.
var notes: Array[Dictionary] = []

var _noted := {}
# It is filled when it is first needed, since a map may have very many colliders.
var _collider_nodes := {}


## A description with the same root and settings.
func without_content() -> RefCounted:
	var empty := new()
	empty.root = root
	empty.planar = planar
	empty.settings = settings
	return empty


func get_colliders() -> Array:
	var colliders := []
	for group: ColliderGroup in collider_groups.values():
		colliders.append_array(group.colliders.values())
	return colliders


func path_of(node: Node) -> String:
	return str(root.get_path_to(node))


func name_of(node: Node) -> String:
	return Nodes.name_of(node, root)


func note(node: Node, text: String) -> void:
	if not _noted.has([node, text]):
		_noted[[node, text]] = true
		notes.append({"path": path_of(node), "text": text})


## Notes each of [param properties] that has been changed from Godot's default.
func note_ignored(node: Node, properties: Array) -> void:
	for property: String in properties:
		var default: Variant = ClassDB.class_get_property_default_value(node.get_class(), property)
		var value: Variant = node.get(property)
		if not (is_equal_approx(value, default) if value is float else value == default):
			note(node, "%s is ignored." % property)


## The node of a body, collider or joint, which may be null or freed. No two share an id.
func node_of(id: int) -> Variant:
	if _collider_nodes.is_empty():
		for group: ColliderGroup in collider_groups.values():
			_collider_nodes.merge(group.nodes)
	return body_nodes.get(id, _collider_nodes.get(id, joint_nodes.get(id)))


## Whether the daemon decides where the body goes. Otherwise its node does.
func is_simulated(id: int) -> bool:
	return bodies[id].type == "BODY_TYPE_DYNAMIC" or bodies[id].has("character")


## The commands that make these bodies start asleep, for those whose nodes ask for it. They must
## come last, since any other command would wake their bodies.
func sleep_commands(ids: Array) -> Array[Dictionary]:
	var commands: Array[Dictionary] = []
	for id: int in ids:
		if bodies[id].type == "BODY_TYPE_DYNAMIC" and body_nodes[id].sleeping:
			commands.append({"sleep_body": {"id": id}})
	return commands


## The `Scene` message, which is also what a scene file holds.
func to_scene() -> Dictionary:
	var whole_bodies := {}
	for id in bodies:
		whole_bodies[id] = bodies[id].merged({"colliders": []})
	for collider: Dictionary in get_colliders():
		whole_bodies[collider.body_id].colliders.append(collider)
	var first_commands := sleep_commands(bodies.keys())
	return {
		"settings": settings,
		"shapes": shapes,
		"bodies": whole_bodies.values(),
		"joints": joints.values(),
		"script": [{"tick": 1, "commands": first_commands}] if first_commands else [],
	}
