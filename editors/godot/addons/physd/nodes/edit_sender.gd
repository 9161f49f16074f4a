extends RefCounted
## Notices what changes in the scene of a running game, and sends it one batch at a time.

## A node that may become a body, a collider or a joint has entered or left the scene.
signal node_changed(node: Node)
## A batch has been answered.
signal answered(result: PhysdResult)
signal _progressed

const NodeKinds := preload("../scene/node_kinds.gd")
const SceneLink := preload("../scene/scene_link.gd")
# Godot does not signal that a cell has been painted. Looking takes at most this share of the time.
const POLLING_SHARE := 0.05

## The answer to the last batch.
var last_result := PhysdResult.success()

var _link: SceneLink
var _root: Node
var _world: Node
var _tree: SceneTree
var _is_started := false
var _is_closed := false
# Whether the scene has changed since the last batch was begun, and whether all of it must be read.
var _is_changed := false
var _reads_everything := false
var _batches_begun := 0
var _batches_answered := 0
var _next_poll_usec := 0


## It watches the descendants of [param root], apart from those that [param world] has made.
func _init(link: SceneLink, root: Node, world: Node) -> void:
	_link = link
	_root = root
	_world = world
	_tree = root.get_tree()
	_tree.node_added.connect(_on_tree_changed)
	_tree.node_removed.connect(_on_tree_changed)


## Nothing is sent before this, so that the world can be made first.
func start() -> void:
	_is_started = true
	_send()


func close() -> void:
	_is_closed = true
	_tree.node_added.disconnect(_on_tree_changed)
	_tree.node_removed.disconnect(_on_tree_changed)
	_progressed.emit()


## Reads the whole scene for the next batch, and not only the nodes that came and went.
func send_everything() -> void:
	_reads_everything = true
	_notice_change()


## Looks for changes in tile maps and grid maps. Call it in each frame.
func poll_maps() -> void:
	var began := Time.get_ticks_usec()
	if began >= _next_poll_usec and not _is_changed:
		if _link.reader.mark_changed_maps():
			_notice_change()
		_next_poll_usec = began + int((Time.get_ticks_usec() - began) / POLLING_SHARE)


## Waits until the changes so far have been answered. Returns false if it was closed first.
func wait() -> bool:
	var _keep_alive := self  # physd_call.gd explains this.
	var needed := _batches_begun + int(_is_changed)
	while _batches_answered < needed and not _is_closed:
		await _progressed
	return not _is_closed


func _on_tree_changed(node: Node) -> void:
	if NodeKinds.is_physical(node) and is_instance_valid(_root):
		if _root.is_ancestor_of(node) and not _world.is_ancestor_of(node):
			node_changed.emit(node)
			_link.reader.mark_changed(node)
			_notice_change()


func _notice_change() -> void:
	if not _is_changed:
		_is_changed = true
		_send.call_deferred()


func _send() -> void:
	var _keep_alive := self  # physd_call.gd explains this.
	while _is_started and _is_changed and not _is_closed and _batches_answered == _batches_begun:
		var only_marked := not _reads_everything
		_is_changed = false
		_reads_everything = false
		_batches_begun += 1
		last_result = await _link.send_edits(only_marked)
		if not _is_closed:
			answered.emit(last_result)
		_batches_answered += 1
		_progressed.emit()
