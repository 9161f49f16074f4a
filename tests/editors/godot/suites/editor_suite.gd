@tool
extends "suite.gd"
## Works the dock in the real editor.

const Dock := preload("res://addons/physd/editor/dock.gd")

var dock: Dock
var root: Node

var _copies := 0


func before_all():
	await until(func(): return not EditorInterface.get_resource_filesystem().is_scanning(), "the editor is ready")
	await frames(10)
	find_dock()


func after_each():
	dock.preview.stop()
	dock.token.text = ""
	await frames(2)


func find_dock():
	for node in EditorInterface.get_base_control().find_children("*", "VBoxContainer", true, false):
		if node is Dock:
			dock = node


## Opens a copy of a demo scene, so that saving it spoils no other test.
func open_scene(name: String):
	_copies += 1
	var path := "res://%s.tscn" % name if _copies == 1 else "res://%s_%d.tscn" % [name, _copies]
	DirAccess.copy_absolute("res://demo/%s.tscn" % name, path)
	await switch_to(path)


func switch_to(path: String):
	var is_open := func():
		root = EditorInterface.get_edited_scene_root()
		if root == null or root.scene_file_path != path:
			EditorInterface.open_scene_from_path(path)
		return root != null and root.scene_file_path == path
	await until(is_open, "the scene opens")
	await frames(2)


func press_play():
	dock.address.text = daemon.address
	dock.play_button.pressed.emit()


func play():
	press_play()
	await until(func(): return dock.status.text.begins_with("Running"), "the preview runs")


func pause():
	dock.pause_button.button_pressed = true
	await settle(dock.preview.session.mirror, world_name())


func world_name() -> String:
	return dock.preview.session.world


func has_logged(text: String) -> bool:
	return range(dock.area_log.item_count).any(func(row): return text in dock.area_log.get_item_text(row))


## Edits as the inspector and the gizmos do.
func edit(object: Object, property: String, value: Variant):
	var history: EditorUndoRedoManager = plugin.get_undo_redo()
	history.create_action("Edit", UndoRedo.MERGE_DISABLE, root)
	history.add_do_property(object, property, value)
	history.add_undo_property(object, property, object.get(property))
	history.commit_action()


func delete(node: Node):
	var history: EditorUndoRedoManager = plugin.get_undo_redo()
	history.create_action("Delete", UndoRedo.MERGE_DISABLE, root)
	history.add_do_method(node.get_parent(), "remove_child", node)
	history.add_undo_method(node.get_parent(), "add_child", node)
	history.add_undo_method(node.get_parent(), "move_child", node, node.get_index())
	for part in [node] + node.get_children():
		history.add_undo_method(part, "set_owner", root)
	history.add_undo_reference(node)
	history.commit_action()


## Chooses Scene > Undo until nothing is left to undo.
func undo_all():
	var manager: EditorUndoRedoManager = plugin.get_undo_redo()
	var history := manager.get_history_undo_redo(manager.get_object_history_id(root))
	var menu: PopupMenu = EditorInterface.get_base_control().find_children("Scene", "PopupMenu", true, false)[0]
	var row: int = range(menu.item_count).filter(func(at): return menu.get_item_text(at) == "Undo")[0]
	for action in history.get_history_count():
		menu.id_pressed.emit(menu.get_item_id(row))
	check(not history.has_undo(), "all is undone")


## Waits until the daemon has the scene as it is now. A reading begins when the last is answered.
func edits_arrive():
	var link := dock.preview.link
	for reading in 2:
		await link.scene_read
	check(dock.preview.problem == null, dock.preview.problem)
