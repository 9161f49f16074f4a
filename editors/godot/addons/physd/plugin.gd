@tool
extends EditorPlugin
## Adds the dock that previews the open scene.

const Dock := preload("editor/dock.gd")

var _dock: Dock
var _preview: Dock.Preview


func _enter_tree() -> void:
	# The preview is no child of the dock, which leaves the tree whenever it is moved.
	_preview = Dock.Preview.new()
	add_child(_preview)
	_dock = Dock.new(_preview)
	add_control_to_dock(DOCK_SLOT_RIGHT_UL, _dock)
	get_undo_redo().history_changed.connect(_preview.notice_edit)
	get_undo_redo().version_changed.connect(_preview.notice_edit)


func _exit_tree() -> void:
	remove_control_from_docks(_dock)
	_dock.free()
	_preview.queue_free()
