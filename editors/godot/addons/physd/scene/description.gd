@tool
extends RefCounted
## A Godot scene at one moment, as the daemon's messages. Each table is by id.

var root: Node
var planar := false
var settings := {}
var shapes: Dictionary[String, Dictionary] = {}
## Without their colliders.
var bodies: Dictionary[int, Dictionary] = {}
var colliders: Dictionary[int, Dictionary] = {}
var joints: Dictionary[int, Dictionary] = {}
## The nodes that they came from, which may since have been freed.
var body_nodes := {}
var collider_nodes := {}
var joint_nodes := {}
## What could not be carried over. Each has a `path` from the root and a `text`.
var notes: Array[Dictionary] = []

var _noted := {}


func path_of(node: Node) -> String:
	return str(root.get_path_to(node))


## A node's path, as the name of a body, collider or joint. A name has at most 256 bytes.
func name_of(node: Node) -> String:
	var name := path_of(node).right(256)
	while name.to_utf8_buffer().size() > 256:
		name = name.substr(1)
	return name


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
	return body_nodes.get(id, collider_nodes.get(id, joint_nodes.get(id)))


## Whether the daemon decides where the body goes. Otherwise its node does.
func is_simulated(id: int) -> bool:
	return bodies[id].type == "BODY_TYPE_DYNAMIC" or bodies[id].has("character")


## The `Scene` message, which is also what a scene file holds.
func to_scene() -> Dictionary:
	var whole_bodies := {}
	for id in bodies:
		whole_bodies[id] = bodies[id].merged({"colliders": []})
	for collider: Dictionary in colliders.values():
		whole_bodies[collider.body_id].colliders.append(collider)
	return {
		"settings": settings,
		"shapes": shapes,
		"bodies": whole_bodies.values(),
		"joints": joints.values(),
	}
