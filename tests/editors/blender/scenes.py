"""Builds scenes with Blender's own operators, as an artist does."""

import bpy
from mathutils import Matrix, Vector


def assign(target, **values):
    for name, value in values.items():
        setattr(target, name, value)


def body(name, location, scale=(1, 1, 1), rotation=(0, 0, 0), mesh="cube", **settings):
    """Each mesh is one unit across. By default a cube is a box, and others are hulls."""
    sizes = {"uv_sphere": {"radius": 0.5}, "cylinder": {"radius": 0.5, "depth": 1}}
    sizes["cone"] = {"radius1": 0.5, "depth": 1}
    getattr(bpy.ops.mesh, f"primitive_{mesh}_add")(**sizes.get(mesh, {"size": 1}))
    obj = bpy.context.object
    assign(obj, name=name, location=location, scale=scale, rotation_euler=rotation)
    bpy.ops.rigidbody.object_add()
    assign(obj.rigid_body, **({"collision_shape": "BOX"} if mesh == "cube" else {}) | settings)
    return obj


def ball(name, location, diameter=1, **settings):
    scale = (diameter,) * 3
    return body(name, location, scale, mesh="uv_sphere", collision_shape="SPHERE", **settings)


def floor(**settings):
    return body("Floor", (0, 0, -0.5), (60, 60, 1), type="PASSIVE", **settings)


def constraint(name, kind, first, second, location, rotation=(0, 0, 0), **settings):
    bpy.ops.object.empty_add(type="ARROWS", radius=0.4, location=location, rotation=rotation)
    obj = bpy.context.object
    obj.name = name
    bpy.ops.rigidbody.constraint_add(type=kind)
    assign(obj.rigid_body_constraint, object1=first, object2=second, **settings)
    return obj


def field(kind, location=(0, 0, 0), rotation=(0, 0, 0), **settings):
    bpy.ops.object.effector_add(type=kind, location=location, rotation=rotation)
    assign(bpy.context.object.field, **settings)
    return bpy.context.object


def parent(child, to):
    bpy.context.view_layer.update()
    child.parent, child.matrix_parent_inverse = to, to.matrix_world.inverted()


def key(owner, path, values_by_frame):
    for frame, value in values_by_frame.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    for curve in owner.id_data.animation_data.action.fcurves:
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR" if curve.data_path == "location" else "CONSTANT"
    bpy.context.scene.frame_set(1)


def playground():
    """A stack, a bar on a hinge, and a ball that falls through a trigger."""
    floor()
    for level in range(3):
        body(f"Crate {level}", (-2, 0, 0.55 + 1.05 * level), rotation=(0, 0, 0.2 * level))
    post = body("Post", (1, 1.5, 1.6), (0.2, 0.2, 3.2), type="PASSIVE")
    bar = body("Bar", (2, 1.25, 3), (2, 0.2, 0.3), angular_damping=0.9, linear_damping=0.9)
    constraint("Hinge", "HINGE", post, bar, (1, 1.25, 3), (1.5707963, 0, 0))
    goal = body("Goal", (2, -1.5, 0.75), (1.5, 1.5, 1.5), type="PASSIVE")
    goal.physd.trigger, goal.display_type = True, "WIRE"
    ball("Ball", (2, -1.5, 3), 0.8)
    bpy.context.view_layer.update()


def transforms():
    """Everything about the objects and the scene that a preview could leave changed."""
    names = ("location", "rotation_euler", "rotation_quaternion", "scale")
    names += (*(f"delta_{name}" for name in names), "rotation_axis_angle")
    scene = bpy.context.scene
    state = {o.name: ([tuple(getattr(o, n)) for n in names], own_keys(o)) for o in scene.objects}
    return state | {"": (scene.rigidbody_world.enabled, scene.frame_current, own_keys(scene))}


def own_keys(block):
    return [name for name in block.keys() if name.startswith("_physd")]  # noqa: SIM118


def position(name):
    return bpy.data.objects[name].matrix_world.translation.copy()


def corners(matrix):
    return [matrix @ Vector(point) for point in ((0, 0, 0), *Matrix.Identity(3))]
