@tool
extends VBoxContainer
## The dock's controls. All text from scenes and from the daemon is shown as plain text.

const Preview := preload("preview.gd")
const MOST_LOG_ROWS := 200
const STATUS_INTERVAL_MSEC := 250

var address := LineEdit.new()
var token := LineEdit.new()
var play_button := Button.new()
var pause_button := Button.new()
var step_button := Button.new()
var restart_button := Button.new()
var status := Label.new()
var problem := Label.new()
var notes := Tree.new()
var area_log := ItemList.new()
var preview: Preview

var _notes_title := Label.new()
var _shown_notes: Array[Dictionary] = []
var _status_msec := 0


func _init(shown: Preview) -> void:
	name = "physd"
	preview = shown
	_add_connection_fields()
	_add_buttons()
	for label: Label in [status, problem]:
		label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
		label.custom_minimum_size.x = 200
		add_child(label)
	_add_lists()
	preview.changed.connect(_refresh)
	preview.area_crossed.connect(_on_area_crossed)


func _ready() -> void:
	play_button.icon = _icon(&"Play")
	pause_button.icon = _icon(&"Pause")
	step_button.icon = _icon(&"DebugNext")
	restart_button.icon = _icon(&"Reload")
	problem.add_theme_color_override(&"font_color", get_theme_color(&"error_color", &"Editor"))
	_refresh()


func _process(_delta: float) -> void:
	if Time.get_ticks_msec() >= _status_msec:
		_status_msec = Time.get_ticks_msec() + STATUS_INTERVAL_MSEC
		status.text = _describe()


func _icon(icon_name: StringName) -> Texture2D:
	return get_theme_icon(icon_name, &"EditorIcons")


# The address is kept with the editor's own data for this project. The token is never stored.
func _add_connection_fields() -> void:
	var settings := EditorInterface.get_editor_settings()
	address.text = settings.get_project_metadata("physd", "address", PhysdClient.DEFAULT_ADDRESS)
	address.tooltip_text = "The web port of a daemon that `physd serve` has started."
	token.secret = true
	token.placeholder_text = "PHYSD_TOKEN, or none"
	token.tooltip_text = "It is kept only until the editor closes."
	var grid := GridContainer.new()
	grid.columns = 2
	for row: Array in [["Daemon", address], ["Token", token]]:
		grid.add_child(_label(row[0]))
		grid.add_child(row[1])
		row[1].size_flags_horizontal = SIZE_EXPAND_FILL
		row[1].text_submitted.connect(_start.unbind(1))
	add_child(grid)


func _add_buttons() -> void:
	play_button.size_flags_horizontal = SIZE_EXPAND_FILL
	play_button.pressed.connect(_on_play_pressed)
	pause_button.tooltip_text = "Pause"
	pause_button.toggle_mode = true
	pause_button.toggled.connect(preview.set_paused)
	step_button.tooltip_text = "Take one step"
	step_button.pressed.connect(preview.step)
	restart_button.tooltip_text = "Start again from the scene"
	restart_button.pressed.connect(_restart)
	var row := HBoxContainer.new()
	for button: Button in [play_button, pause_button, step_button, restart_button]:
		row.add_child(button)
	add_child(row)


func _add_lists() -> void:
	notes.hide_root = true
	notes.item_selected.connect(_on_note_selected)
	for part: Control in [_notes_title, notes, _label("Areas"), area_log]:
		add_child(part)
	for list: Control in [notes, area_log]:
		list.size_flags_vertical = SIZE_EXPAND_FILL
		list.custom_minimum_size.y = 60
		list.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED


static func _label(text: String) -> Label:
	var label := Label.new()
	label.text = text
	return label


func _on_play_pressed() -> void:
	if preview.is_active():
		preview.stop()
	else:
		_start()


func _start() -> void:
	var root := EditorInterface.get_edited_scene_root()
	if root != null:
		EditorInterface.get_editor_settings().set_project_metadata("physd", "address", address.text)
		area_log.clear()
		preview.start(root, PhysdClient.new(address.text, token.text))


func _restart() -> void:
	area_log.clear()
	preview.restart()


func _describe() -> String:
	if not preview.is_active():
		var has_scene := EditorInterface.get_edited_scene_root() != null
		return "Stopped." if has_scene else "Open a scene to preview it."
	if not preview.is_live() or preview.problem != null and preview.problem.is_connection_error():
		return "Connecting..." if preview.problem == null else "Trying again..."
	var mirror := preview.session.mirror
	var lines := [
		"%s at tick %d." % ["Paused" if mirror.paused else "Running", mirror.tick],
		"Bodies: %d, joints: %d, touches: %d."
		% [mirror.bodies.size(), mirror.joints.size(), mirror.contacts.size()],
		mirror.stop_reason,
	]
	return "\n".join(lines).strip_edges()


func _refresh() -> void:
	if not is_inside_tree():
		return
	play_button.text = "Stop" if preview.is_active() else "Preview"
	play_button.icon = _icon(&"Stop" if preview.is_active() else &"Play")
	pause_button.set_pressed_no_signal(preview.paused)
	for button: Button in [pause_button, step_button, restart_button]:
		button.disabled = not preview.is_active()
	status.text = _describe()
	problem.visible = preview.problem != null
	problem.text = preview.problem.message if problem.visible else ""
	_notes_title.text = "Not carried over (%d)" % preview.notes.size()
	if preview.notes != _shown_notes:
		_shown_notes = preview.notes
		_fill_notes()


func _fill_notes() -> void:
	notes.clear()
	var root := notes.create_item()
	var rows := {}
	for note in _shown_notes:
		if not rows.has(note.path):
			rows[note.path] = root.create_child()
			rows[note.path].set_text(0, note.path)
			rows[note.path].set_icon(0, _icon(&"NodeWarning"))
			rows[note.path].set_metadata(0, note.path)
		var row: TreeItem = rows[note.path].create_child()
		row.set_text(0, note.text)
		row.set_autowrap_mode(0, TextServer.AUTOWRAP_WORD_SMART)
		row.set_metadata(0, note.path)


func _on_note_selected() -> void:
	var root := EditorInterface.get_edited_scene_root()
	var node := root.get_node_or_null(notes.get_selected().get_metadata(0)) if root else null
	# Of an instanced scene, only the root can be selected.
	while node != null and node != root and node.owner != root:
		node = node.get_parent()
	if node != null:
		EditorInterface.get_selection().clear()
		EditorInterface.get_selection().add_node(node)


func _on_area_crossed(area: String, body: String, entered: bool, tick: int) -> void:
	area_log.add_item("%d: %s %s %s" % [tick, body, "entered" if entered else "left", area])
	area_log.move_item(area_log.item_count - 1, 0)
	area_log.item_count = mini(area_log.item_count, MOST_LOG_ROWS)
