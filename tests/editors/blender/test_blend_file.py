"""The user's file never keeps a previewed pose, and never loses an edit."""

import bpy
from scenes import playground, position, transforms
from support import Case, preview


class BlendFileTest(Case):
    def setUp(self):
        super().setUp()
        playground()
        self.path = str(self.folder / "level.blend")
        self.before = transforms()

    def run_until_the_ball_is_down(self):
        if not preview.running:
            self.start()
        self.wait(lambda: position("Ball").z < 0.5)

    def test_saving_stores_the_edits_alone_and_the_preview_goes_on(self):
        self.run_until_the_ball_is_down()
        bpy.data.objects["Crate 2"].location = (7, 7, 7)
        bpy.ops.wm.save_as_mainfile(filepath=self.path, compress=False)
        self.run_until_the_ball_is_down()
        # A library is loaded with no handlers, as if the add-on were not installed.
        with bpy.data.libraries.load(self.copy_of_file()) as (source, target):
            target.scenes = source.scenes
        saved = target.scenes[0]
        self.assertTrue(saved.rigidbody_world.enabled)
        self.assertEqual({tuple(obj.delta_location) for obj in saved.objects}, {(0, 0, 0)})
        bpy.ops.wm.open_mainfile(filepath=self.path)
        self.before["Crate 2"][0][0] = (7, 7, 7)
        self.assertEqual(transforms(), self.before)

    def copy_of_file(self):
        copy = self.folder / "copy.blend"
        copy.write_bytes((self.folder / "level.blend").read_bytes())
        return str(copy)

    def test_a_file_that_was_written_with_no_warning_is_mended_as_it_opens(self):
        self.run_until_the_ball_is_down()
        # Like an autosave, this calls no handler.
        bpy.data.libraries.write(self.path, {bpy.context.scene})
        bpy.ops.wm.open_mainfile(filepath=self.path)
        self.assertEqual(transforms(), self.before)

    def test_loading_another_file_ends_the_preview_and_its_world(self):
        self.run_until_the_ball_is_down()
        bpy.ops.wm.read_homefile(use_empty=True)
        self.assertIsNone(preview.running)
        self.wait(lambda: not self.daemon.worlds())

    def test_undo_reaches_the_daemon_and_brings_no_poses_back(self):
        bpy.ops.ed.undo_push(message="Start")
        self.run_until_the_ball_is_down()
        for mass in (2, 3, 4):
            bpy.data.objects["Ball"].rigid_body.mass = mass
            bpy.ops.ed.undo_push(message="Mass")
            self.wait(lambda mass=mass: self.daemon.bodies()["Ball"]["mass"] == mass)
        bpy.ops.ed.undo()
        self.wait(lambda: self.daemon.bodies()["Ball"]["mass"] == 3 and position("Ball").z < 0.5)
        bpy.ops.physd.stop()
        for step, mass in ((bpy.ops.ed.undo, 2), (bpy.ops.ed.undo, 1), (bpy.ops.ed.redo, 2)):
            step()
            self.assertEqual(bpy.data.objects["Ball"].rigid_body.mass, mass)
            self.assertEqual(transforms(), self.before)

    def test_a_duplicate_keeps_no_previewed_pose(self):
        self.run_until_the_ball_is_down()
        bpy.ops.object.duplicate()
        bpy.context.object.location.x += 4
        self.wait(lambda: "Ball.001" in self.daemon.bodies())
        bpy.ops.physd.stop()
        bpy.context.view_layer.update()
        self.assertEqual(tuple(position("Ball.001")), (6, -1.5, 3))

    def test_disabling_the_add_on_puts_the_scene_back(self):
        self.run_until_the_ball_is_down()
        bpy.ops.preferences.addon_disable(module="bl_ext.user_default.physd")
        self.addCleanup(bpy.ops.preferences.addon_enable, module="bl_ext.user_default.physd")
        self.assertEqual(transforms(), self.before)
