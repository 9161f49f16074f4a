"""Works Blender's window as an artist does. Each `yield` lets Blender handle events and draw."""

import os
import subprocess
import time
import traceback

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector
from scenes import assign, body, field, playground, position, transforms
from support import PATIENCE, TOKEN, Client, pose_matrix, preview, set_preferences, status

COLOURS = {
    "Crate": (0.85, 0.42, 0.12, 1),
    "Bar": (0.1, 0.35, 0.85, 1),
    "Ball": (0.85, 0.1, 0.15, 1),
    "Floor": (0.3, 0.32, 0.36, 1),
    "Goal": (0.2, 1, 0.4, 1),
}


def window():
    return bpy.context.window_manager.windows[0]


def viewport(kind="WINDOW"):
    area = next(area for area in window().screen.areas if area.type == "VIEW_3D")
    return area, next(region for region in area.regions if region.type == kind)


def in_viewport():
    area, region = viewport()
    return bpy.context.temp_override(window=window(), area=area, region=region)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert not status.failure, status.failure
        assert time.monotonic() < deadline, "waited in vain"
        yield


def send(kind, value, at, **modifiers):
    window().event_simulate(kind, value, x=int(at[0]), y=int(at[1]), **modifiers)


def press(kind, at, **modifiers):
    send("MOUSEMOVE", "NOTHING", at)
    yield
    send(kind, "PRESS", at, **modifiers)
    send(kind, "RELEASE", at, **modifiers)
    yield


def on_screen(point):
    area, region = viewport()
    corner = Vector((region.x, region.y))
    return corner + location_3d_to_region_2d(region, area.spaces.active.region_3d, point)


def select(name):
    for obj in bpy.data.objects:
        obj.select_set(obj.name == name)
    bpy.context.view_layer.objects.active = bpy.data.objects[name]


def grab(name, travel):
    """Presses G over the object and moves the mouse. Returns where the mouse then is."""
    select(name)
    start = position(name)
    yield from press("G", on_screen(start))
    yield from until(lambda: window().modal_operators)
    end = on_screen(start + Vector(travel))
    send("MOUSEMOVE", "NOTHING", end)
    return end


def click_to_finish(at):
    yield from press("LEFTMOUSE", at)
    yield from until(lambda: not window().modal_operators)


def set_up_scene():
    with in_viewport():
        bpy.data.batch_remove(list(bpy.data.objects))
        playground()
        body("Crate 3", (-0.4, -1.6, 0.5), rotation=(0, 0, 0.5))
        field("VORTEX", (-5, 2, 0.5))
    for obj in bpy.data.objects:
        obj.color = COLOURS.get(obj.name.split()[0], (0.7, 0.7, 0.7, 1))
    space = viewport()[0].spaces.active
    assign(space, show_region_ui=True, show_region_toolbar=False)
    assign(space.shading, color_type="OBJECT", wireframe_color_type="OBJECT", show_shadows=True)
    assign(space.overlay, show_floor=False, show_cursor=False, show_axis_x=False, show_axis_y=False)
    assign(space.region_3d, view_location=(1.2, 0, 2), view_distance=10)
    space.region_3d.view_rotation = Euler((1.25, 0, 0.3)).to_quaternion()
    yield from until(lambda: viewport("UI")[1].active_panel_category == "Item")
    viewport("UI")[1].active_panel_category = "physd"
    viewport()[0].tag_redraw()
    with in_viewport():
        bpy.ops.ed.undo_push(message="Scene")


def take_picture(path):
    """It is taken in the middle of a drag, with the sidebar and the Physics tab showing."""
    area = next(area for area in window().screen.areas if area.type == "PROPERTIES")
    area.spaces.active.context = "PHYSICS"
    for _ in range(5):
        yield
    # Blender's own screenshot is black under Xvfb.
    subprocess.run(["import", "-window", "root", "-depth", "8", path], check=True)


def drag_a_body(daemon):
    start = position("Crate 2")
    mouse = yield from grab("Crate 2", (1, 0, 1.4))
    yield from until(lambda: daemon.bodies()["Crate 2"]["position"]["y"] > start.z + 1)
    if "PICTURE" in os.environ:
        yield from take_picture(os.environ["PICTURE"])
    yield from click_to_finish(mouse)
    yield from until(lambda: position("Crate 2").z < start.z and len(daemon.items("joints")) == 1)


def turn_a_body(daemon):
    select("Crate 3")
    at, start = on_screen(position("Crate 3")), bpy.data.objects["Crate 3"].matrix_world.copy()
    for kind, letter in (("R", "r"), ("Z", "z"), ("FOUR", "4"), ("ZERO", "0")):
        send(kind, "PRESS", at, unicode=letter)
        send(kind, "RELEASE", at)
        yield

    def degrees():
        turn = pose_matrix(daemon.bodies()["Crate 3"]) @ start.inverted()
        return turn.to_euler().z * 57.296

    yield from until(lambda: abs(degrees() - 40) < 2)
    yield from press("ESC", at)
    yield from until(lambda: not window().modal_operators)


def move_scenery_and_undo(daemon):
    def height():
        return daemon.bodies()["Goal"]["position"]["y"]

    mouse = yield from grab("Goal", (0, 0, 3))
    yield from until(lambda: height() > 3)
    yield from click_to_finish(mouse)
    yield from until(lambda: "Ball left Goal" in status.events)
    yield from press("Z", mouse, ctrl=True)
    yield from until(lambda: height() == 0.75 and position("Ball").z < 0.5)


def bake(before):
    bpy.context.scene.frame_end = bpy.context.scene.rigidbody_world.point_cache.frame_end = 100_000
    with in_viewport():
        bpy.ops.physd.bake("INVOKE_DEFAULT")
    yield from until(lambda: status.progress)
    yield from press("ESC", (300, 300))
    yield from until(lambda: status.progress is None)
    assert transforms() == before and not bpy.data.actions
    bpy.context.scene.frame_end = 30
    with in_viewport():
        bpy.ops.physd.bake("INVOKE_DEFAULT", True)
    yield from until(lambda: len(bpy.data.actions) == 6 and not window().modal_operators)
    yield from press("Z", (300, 300), ctrl=True)
    yield from until(lambda: not bpy.data.actions)
    assert transforms() == before


def steps(daemon):
    yield from set_up_scene()
    before = transforms()
    yield
    sidebar = viewport("UI")[1]
    yield from press("LEFTMOUSE", (sidebar.x + 60, sidebar.y + sidebar.height - 52))
    yield from until(lambda: position("Ball").z < 0.5 and position("Crate 2").z < 2.51)
    yield from drag_a_body(daemon)
    yield from turn_a_body(daemon)
    yield from move_scenery_and_undo(daemon)
    with in_viewport():
        bpy.ops.physd.pause()
    yield from until(lambda: preview.running.paused)
    assert daemon.mismatch() < 1e-4
    with in_viewport():
        bpy.ops.physd.stop()
    assert transforms() == before
    yield from bake(before)
    print("The window's checks passed", flush=True)


def run(server, address):
    set_preferences(daemon="CONNECT", address=address, token=TOKEN)
    preferences = bpy.context.preferences
    preferences.view.show_splash = preferences.use_preferences_save = False
    preferences.system.viewport_aa = "8" if "PICTURE" in os.environ else "OFF"
    work = steps(Client(server))

    def advance():
        try:
            next(work)
            return 0.1
        except StopIteration:
            pass
        except Exception:
            traceback.print_exc()
        with in_viewport():
            bpy.ops.wm.quit_blender()

    bpy.app.timers.register(advance, first_interval=0.1)
