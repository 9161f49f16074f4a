"""Applies the edits of a frame to the height fields of colliders."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from physd import v1


def edit_height_fields(
    edits: Iterable[v1.HeightFieldEdit],
    colliders: Mapping[int, v1.Collider],
    shapes: Mapping[str, v1.Shape],
) -> None:
    """Changes `colliders` in place. One that names its shape first gets a copy of its own."""
    by_collider = defaultdict(list)
    for edit in edits:
        by_collider[edit.id].append(edit)
    for collider_id, own_edits in by_collider.items():
        if (collider := colliders.get(collider_id)) is None:
            continue
        if collider.HasField("shape_name"):
            collider.shape.CopyFrom(shapes[collider.shape_name])
        _write_heights(collider.shape.height_field, own_edits)
        _write_materials(collider.shape.height_field, own_edits)


def _write_heights(field: v1.HeightField, edits: list[v1.HeightFieldEdit]) -> None:
    heights, width = field.heights, field.columns
    # One by one, since some builds of protobuf copy the whole list to assign to a slice.
    for edit in edits:
        for index, height in enumerate(edit.heights):
            row, column = divmod(index, edit.columns)
            heights[(edit.row + row) * width + edit.column + column] = height


def _write_materials(field: v1.HeightField, edits: list[v1.HeightFieldEdit]) -> None:
    painted = [(edit, values) for edit in edits if (values := edit.materials)]
    if not painted:
        return
    width = field.columns - 1
    # A message's bytes cannot change in place, so they are replaced, once for all the edits.
    cells = bytearray(field.materials or width * (field.rows - 1))
    for edit, values in painted:
        for row in range(edit.rows):
            source, target = row * edit.columns, (edit.row + row) * width + edit.column
            cells[target : target + edit.columns] = values[source : source + edit.columns]
    field.materials = bytes(cells)
