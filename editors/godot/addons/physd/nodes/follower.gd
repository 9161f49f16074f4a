extends RefCounted
## A node that shows where a body is. It notices when a script moves the node itself.

const BodyReader := preload("../scene/body_reader.gd")
const Space := preload("../scene/space.gd")

## It may have been freed.
var node: Variant
## The node's scale, as a transform.
var stretch: Transform3D
var keeps_rotation: bool
## How many of the node's placements the daemon has not answered yet.
var unanswered := 0
## The first tick that shows the last placement.
var first_tick := 0

var _can_be_placed: bool
# The node's own and global transforms as this last left them.
var _local: Variant
var _global: Variant


## See drive() in node_mover.gd for [param is_source].
func _init(shown: Node, is_source: bool) -> void:
	node = shown
	keeps_rotation = is_source and BodyReader.is_character(node)
	_can_be_placed = is_source
	_remember()


## Whether a script has moved the node since the last call. A parent that moves changes only its
## global transform, and a new parent only its own, so neither counts.
func take_placement() -> bool:
	if node.transform == _local:
		return false
	var before := Space.rigid_part(Space.to_3d(_global), node is Node2D)
	var now := Space.pose_of(node)
	if keeps_rotation:
		before.basis = now.basis
	stretch = Space.stretch_of(node)
	_remember()
	if not _can_be_placed or Space.is_same_value(Space.to_message(before), Space.to_message(now)):
		return false
	unanswered += 1
	return true


## Whether the mirror has yet to show the node's last placement.
func waits_for(mirror: PhysdMirror) -> bool:
	return unanswered > 0 or not mirror.paused and mirror.render_tick < first_tick


func show(pose: Transform3D) -> void:
	if keeps_rotation:
		var place: Variant = Space.to_vector2(pose.origin) if node is Node2D else pose.origin
		if node.global_position != place:
			node.global_position = place
	else:
		var wanted: Variant = Space.to_2d(pose * stretch) if node is Node2D else pose * stretch
		if node.global_transform != wanted:
			node.global_transform = wanted
	_remember()


func _remember() -> void:
	_local = node.transform
	_global = node.global_transform
