"""What the user can set: the daemon in the preferences, and a little on scenes and objects."""

# Blender declares a property by an annotation that is a call.
# mypy: disable-error-code="valid-type"

import os
import sys

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, AddonPreferences, Context, PropertyGroup

from .daemon import OwnDaemon
from .grpc_web import Endpoint
from .link import MOST_TICK_RATE, Link


class Preferences(AddonPreferences):
    """These stay out of .blend files, so a file can neither leak a token nor name a program."""

    bl_idname = __package__

    daemon: EnumProperty(
        name="Daemon",
        items=(
            ("START", "Start One", "Start a private daemon for each run. It needs Linux"),
            ("CONNECT", "Connect", "Use a daemon that is running, here or on another machine"),
        ),
        default="START" if sys.platform == "linux" else "CONNECT",
    )
    program: StringProperty(
        name="Program",
        description="The physd program, by its path or by its name on the search path",
        subtype="FILE_PATH",
        default="physd",
    )
    address: StringProperty(
        name="Address", description="The daemon's web port", default="http://127.0.0.1:8080"
    )
    token: StringProperty(
        name="Token",
        description="A token that may write. If this is empty, the variable PHYSD_TOKEN is used",
        subtype="PASSWORD",
    )
    prefix: StringProperty(
        name="World Prefix",
        description="The start of each world's name, for a token or a shard that requires one",
        default="blender-",
    )

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.row().prop(self, "daemon", expand=True)
        for name in ("program",) if self.daemon == "START" else ("address", "token", "prefix"):
            self.layout.prop(self, name)


class SceneSettings(PropertyGroup):
    tick_rate: IntProperty(
        name="Tick Rate",
        description="Steps in each second. Use the rate of the game",
        default=60,
        min=1,
        max=MOST_TICK_RATE,
        options=set(),
    )
    bake_muted_world: BoolProperty(options={"HIDDEN"})


class ObjectSettings(PropertyGroup):
    trigger: BoolProperty(
        name="Trigger",
        description="Report what enters and leaves this object, and let everything pass through",
    )
    baked_action: PointerProperty(type=Action, options={"HIDDEN"})
    action_before_bake: PointerProperty(type=Action, options={"HIDDEN"})


def open_link(context: Context) -> Link:
    """Raises ValueError, in words for the user, if the preferences name no usable daemon."""
    preferences = context.preferences.addons[__package__].preferences
    if preferences.daemon == "START":
        program = os.path.expanduser(bpy.path.abspath(preferences.program))
        return Link(OwnDaemon(program), "blender-")
    token = preferences.token or os.environ.get("PHYSD_TOKEN", "")
    endpoint = Endpoint(preferences.address.strip(), token.strip())
    if not (endpoint.is_loopback or bpy.app.online_access):
        raise ValueError("To reach another machine, tick Allow Online Access under System.")
    return Link(endpoint, preferences.prefix)


def register() -> None:
    for cls in (Preferences, SceneSettings, ObjectSettings):
        bpy.utils.register_class(cls)
    bpy.types.Scene.physd = PointerProperty(type=SceneSettings)
    bpy.types.Object.physd = PointerProperty(type=ObjectSettings)


def unregister() -> None:
    del bpy.types.Object.physd
    del bpy.types.Scene.physd
    for cls in (ObjectSettings, SceneSettings, Preferences):
        bpy.utils.unregister_class(cls)
