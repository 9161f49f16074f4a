@tool
extends RefCounted
## Chooses the daemon's coefficients and combine modes so that pairs come out as in Godot.
##
## Godot takes the lower friction, unless a material is rough: then it takes that one's, or the
## higher of two. It adds two bounces, and subtracts an absorbent one. In the daemon a minimum
## beats a maximum, which beats no mode, so the right choice depends on the rest of the scene.

const Description := preload("description.gd")
const Surface := preload("surface.gd")

var _scene: Description
var _materials: Dictionary[Surface, PhysicsMaterial] = {}
var _lowest_rough := INF
var _highest_rough := -INF
var _highest_bounce := 0.0
# The frictions that are below a rough one, as a set.
var _yielding := {}
# The bounces between 0 and 1 that are not absorbent, as a set.
var _partial_bounces := {}
var _partly_bouncy_bodies := 0
var _partly_bouncy_dynamic_bodies := 0


## [param solids] are the surfaces of the bodies that are not areas.
func _init(scene: Description, solids: Array[Surface]) -> void:
	_scene = scene
	var default := PhysicsMaterial.new()
	for surface in solids:
		_materials[surface] = surface.material if surface.material != null else default
		_survey(surface.body_id, _materials[surface])
	for material: PhysicsMaterial in _materials.values():
		if not material.rough and material.friction < _highest_rough:
			_yielding[material.friction] = true


## The fields that the colliders of a surface get.
func fields_of(surface: Surface) -> Dictionary:
	var material := _materials[surface]
	return _friction(surface.node, material).merged(_restitution(surface.node, material))


func _survey(id: int, material: PhysicsMaterial) -> void:
	if material.rough:
		_lowest_rough = minf(_lowest_rough, material.friction)
		_highest_rough = maxf(_highest_rough, material.friction)
	if not material.absorbent:
		_highest_bounce = maxf(_highest_bounce, minf(material.bounce, 1))
		if material.bounce > 0 and material.bounce < 1:
			_partial_bounces[material.bounce] = true
			_partly_bouncy_bodies += 1
			_partly_bouncy_dynamic_bodies += int(_scene.bodies[id].type == "BODY_TYPE_DYNAMIC")


func _friction(node: Node, material: PhysicsMaterial) -> Dictionary:
	var fields := {"friction": absf(material.friction)}
	if material.rough:
		fields.friction_combine = "COMBINE_MODE_MAXIMUM"
	elif not _yielding.has(material.friction):
		fields.friction_combine = "COMBINE_MODE_MINIMUM"
	elif material.friction > _lowest_rough:
		_scene.note(node, "Against a rough material of lower friction, its own friction counts.")
	if not material.rough and _yielding.has(material.friction) and _yielding.size() > 1:
		_scene.note(node, "Among frictions that are below a rough one, the average counts.")
	return fields


func _restitution(node: Node, material: PhysicsMaterial) -> Dictionary:
	if material.absorbent and material.bounce > 0:
		var left := maxf(_highest_bounce - material.bounce, 0)
		if left > 0 and _partial_bounces.size() > int(_partial_bounces.has(_highest_bounce)):
			_scene.note(node, "It absorbs too little from any bounce but the scene's highest.")
		return {"restitution": left, "restitution_combine": "COMBINE_MODE_MINIMUM"}
	if _partial_bounces.has(material.bounce):
		if _partly_bouncy_bodies > 1 and _partly_bouncy_dynamic_bodies > 0:
			_scene.note(node, "Against another bouncy body the higher bounce counts, not the sum.")
	var bounce := clampf(material.bounce, 0, 1)
	return {"restitution": bounce, "restitution_combine": "COMBINE_MODE_MAXIMUM"}
