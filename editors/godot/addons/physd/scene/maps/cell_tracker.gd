@tool
extends RefCounted
## Finds the cells of a map that have been painted or erased.
##
## Godot signals neither, so this compares the map's saved form with the last one. That has a record
## for each cell, in the order in which they were first painted, so long runs of it stay equal.

const RECORD_BYTES := 12
const RUN_BYTES := 64 * RECORD_BYTES

var _kind: GDScript
var _records := PackedByteArray()


## [param kind] is from maps.gd.
func _init(kind: GDScript) -> void:
	_kind = kind


func has_changes(map: Node) -> bool:
	return _kind.records_of(map) != _records


## The cells that may have changed since the last call, which at first are all that are in use.
func take_changes(map: Node) -> Array[Vector3i]:
	var old := _records
	_records = _kind.records_of(map)
	var changed: Array[Vector3i] = []
	if old == _records:
		return changed
	var matched := 0
	for start in range(0, old.size(), RUN_BYTES):
		var run := old.slice(start, start + RUN_BYTES)
		if run == _records.slice(matched, matched + run.size()):
			matched += run.size()
		else:
			matched = _compare_run(run, matched, changed)
	for offset in range(matched, _records.size(), RECORD_BYTES):
		changed.append(_kind.cell_in(_records, offset))
	return changed


# Compares old records with the new ones from `offset` on, and returns how far that has got.
func _compare_run(run: PackedByteArray, offset: int, changed: Array[Vector3i]) -> int:
	for start in range(0, run.size(), RECORD_BYTES):
		var cell: Vector3i = _kind.cell_in(run, start)
		if run.slice(start, start + RECORD_BYTES) != _records.slice(offset, offset + RECORD_BYTES):
			changed.append(cell)
		if offset < _records.size() and _kind.cell_in(_records, offset) == cell:
			offset += RECORD_BYTES
	return offset
