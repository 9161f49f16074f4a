"""The benchmark scenes, each with checks that speed was not bought with quality."""

from . import games, planar, stress

SCENES = {make.__name__: make for group in (stress, games, planar) for make in group.SCENES}
