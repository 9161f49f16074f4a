@tool
extends RefCounted
## Turns Joint2D and Joint3D nodes into the daemon's joints.
##
## Godot's hinges and six-axis joints count angles clockwise, and the daemon's anticlockwise.

const Description := preload("description.gd")
const Space := preload("space.gd")
# The numbers that tune Godot's own solver. The daemon's joints are rigid.
const TUNING := {
	"PinJoint3D": ["params/bias", "params/damping", "params/impulse_clamp"],
	"HingeJoint3D":
	["params/bias", "angular_limit/bias", "angular_limit/softness", "angular_limit/relaxation"],
	"SliderJoint3D":
	[
		"linear_limit/softness", "linear_limit/restitution", "linear_limit/damping",
		"linear_motion/softness", "linear_motion/restitution", "linear_motion/damping",
		"angular_limit/softness", "angular_limit/restitution", "angular_limit/damping",
		"angular_motion/softness", "angular_motion/restitution", "angular_motion/damping",
	],
	"ConeTwistJoint3D": ["bias", "softness", "relaxation"],
	"PinJoint2D": ["bias", "softness"],
	"GrooveJoint2D": ["bias"],
}
const SIX_AXIS_TUNING := {
	"linear": ["softness", "restitution", "damping"],
	"angular": ["softness", "restitution", "damping", "force_limit", "erp"],
}


## The nodes at the joint's ends a and b, where null is the world.
static func ends_of(node: Node) -> Array[Node]:
	var a: Node = node.get_node_or_null(node.node_a) if node.node_a else null
	var b: Node = node.get_node_or_null(node.node_b) if node.node_b else null
	if node.node_a and a == null or node.node_b and b == null:
		return []
	if a != null and b != null:
		return [a, b]
	var only := a if a != null else b
	if node is Joint3D and _is_world_end_b():
		return [only, null]
	return [null, only]


## Each frame lies in its end as the nodes are now.
static func frames_of(node: Node, ends: Array[Node]) -> Dictionary:
	var frames := {}
	var offsets := [Vector3.ZERO, Vector3.ZERO]
	if node is GrooveJoint2D:
		offsets[1] = Vector3(0, node.initial_offset, 0)
	elif node is DampedSpringJoint2D:
		offsets[1] = Vector3(0, node.length, 0)
	for side in 2:
		var frame := Transform3D(Space.pose_of(node).basis, Space.global_of(node) * offsets[side])
		if ends[side] != null:
			frame = Space.pose_of(ends[side]).inverse() * frame
		frames[["frame_a", "frame_b"][side]] = Space.to_message(frame)
	return frames


## The joint's kind with its limits, motors and springs, or nothing for a class that is unknown.
static func kind_of(node: Node, scene: Description) -> Dictionary:
	scene.note_ignored(node, TUNING.get(node.get_class(), []))
	if node is PinJoint3D:
		return {"spherical": {}}
	if node is HingeJoint3D:
		return {"revolute": _hinge(node, scene)}
	if node is SliderJoint3D:
		return _slider(node)
	if node is ConeTwistJoint3D:
		return {"spherical": _cone_twist(node)}
	if node is Generic6DOFJoint3D:
		return {"six_axis": _six_axis(node, scene)}
	if node is PinJoint2D:
		return {"revolute": _pin_2d(node)}
	if node is GrooveJoint2D:
		return {"six_axis": _groove(node)}
	if node is DampedSpringJoint2D:
		return {"distance": _damped_spring(node)}
	return {}


static func _uses_jolt() -> bool:
	return ProjectSettings.get_setting("physics/3d/physics_engine") == "Jolt Physics"


# Godot's two engines put the world at different ends, which reverses limits and motors.
static func _is_world_end_b() -> bool:
	var setting := "physics/jolt_physics_3d/joints/world_node"
	return not _uses_jolt() or ProjectSettings.get_setting(setting, 0) != 0


# A range that is backwards is free.
static func _limited(lower: float, upper: float) -> Dictionary:
	return {"limit": {"min": lower, "max": upper}} if lower <= upper else {}


static func _hinge(node: HingeJoint3D, scene: Description) -> Dictionary:
	var hinge := {}
	if node.get("angular_limit/enable"):
		hinge = _limited(-node.get("angular_limit/upper"), -node.get("angular_limit/lower"))
	if node.get("motor/enable"):
		# Jolt allows that impulse once in a tick, and Godot Physics once in each solver iteration.
		var iterations: int = ProjectSettings.get_setting("physics/3d/solver/solver_iterations")
		var impulse: float = node.get("motor/max_impulse") * (1 if _uses_jolt() else iterations)
		hinge.motor = {
			"target_velocity": -node.get("motor/target_velocity"),
			"max_force": impulse * scene.settings.tick_rate_hz,
		}
	return hinge


static func _slider(node: SliderJoint3D) -> Dictionary:
	var travel := _limited(
			node.get("linear_limit/lower_distance"), node.get("linear_limit/upper_distance")
	)
	var lower: float = node.get("angular_limit/lower_angle")
	var upper: float = node.get("angular_limit/upper_angle")
	# With Jolt a slider never turns.
	if lower == 0 and upper == 0 or _uses_jolt():
		return {"prismatic": travel}
	var locked := {"linear_y": true, "linear_z": true, "angular_y": true, "angular_z": true}
	var turn := _limited(lower, upper)
	return {"six_axis": {"locked_axes": locked, "linear_x": travel, "angular_x": turn}}


static func _cone_twist(node: ConeTwistJoint3D) -> Dictionary:
	var joint := {}
	if node.swing_span >= 0 and node.swing_span < PI - 1e-4:
		joint.swing = {"limit": {"max": node.swing_span}}
	if node.twist_span >= 0 and node.twist_span < PI - 1e-4:
		joint.twist = _limited(-node.twist_span, node.twist_span)
	return joint


static func _six_axis(node: Generic6DOFJoint3D, scene: Description) -> Dictionary:
	var joint := {"locked_axes": {}}
	for kind: String in ["linear", "angular"]:
		for letter: String in ["x", "y", "z"]:
			var axis := _axis(node, kind, letter)
			if axis.has("limit") and axis.limit.min == 0 and axis.limit.max == 0:
				joint.locked_axes[kind + "_" + letter] = true
			else:
				joint[kind + "_" + letter] = axis
			for property: String in SIX_AXIS_TUNING[kind]:
				scene.note_ignored(node, ["%s_limit_%s/%s" % [kind, letter, property]])
	return joint


static func _axis(node: Generic6DOFJoint3D, kind: String, letter: String) -> Dictionary:
	var value := func(group: String, property: String) -> Variant:
		return node.get("%s_%s_%s/%s" % [kind, group, letter, property])
	var sense := 1.0 if kind == "linear" else -1.0
	var axis := {}
	if value.call("limit", "enabled"):
		var measure := "distance" if kind == "linear" else "angle"
		var lower: float = value.call("limit", "lower_" + measure)
		var upper: float = value.call("limit", "upper_" + measure)
		axis = _limited(lower, upper) if kind == "linear" else _limited(-upper, -lower)
	if value.call("motor", "enabled"):
		axis.motor = {
			"target_velocity": sense * value.call("motor", "target_velocity"),
			"max_force": value.call("motor", "force_limit"),
		}
	elif value.call("spring", "enabled"):
		axis.spring = {
			"target": sense * value.call("spring", "equilibrium_point"),
			"stiffness": value.call("spring", "stiffness"),
			"damping": value.call("spring", "damping"),
		}
	return axis


static func _pin_2d(node: PinJoint2D) -> Dictionary:
	var pin := {}
	if node.angular_limit_enabled:
		pin = _limited(node.angular_limit_lower, node.angular_limit_upper)
	if node.motor_enabled:
		pin.motor = {"target_velocity": node.motor_target_velocity}
	return pin


# Body b's anchor slides along the joint's y axis, and turns freely.
static func _groove(node: GrooveJoint2D) -> Dictionary:
	var end := (Space.stretch_of(node) * Vector3(0, node.length, 0)).y
	return {"locked_axes": {"linear_x": true}, "linear_y": _limited(minf(end, 0), maxf(end, 0))}


static func _damped_spring(node: DampedSpringJoint2D) -> Dictionary:
	var length := node.rest_length
	if length == 0:
		length = node.global_transform.basis_xform(Vector2(0, node.length)).length()
	# Godot's solver applies a whole tick's damping in every second one of its iterations.
	var iterations: int = ProjectSettings.get_setting("physics/2d/solver/solver_iterations")
	var damping := node.damping * ceili(iterations / 2.0)
	return {"length": length, "spring": {"stiffness": node.stiffness, "damping": damping}}
