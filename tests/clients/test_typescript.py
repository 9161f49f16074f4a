"""What only the TypeScript client has."""

from programs import run

UPLOAD = """
import { connect } from "physd";
const client = connect(process.argv[1]);
const world = await client.createWorld("w");
const file = Buffer.alloc(24 << 20, " ");
file.write("{}");
let uploading = true;
const upload = client.importScene("large.json", file).finally(() => (uploading = false));
do await world.status();
while (uploading);
console.log((await upload).scene.bodies.length);
"""


def test_calls_settle_during_a_large_upload(daemon, node_project):
    command = ["node", "--input-type=module", "--eval", UPLOAD, daemon.address]
    assert run(*command, cwd=node_project) == "0\n"


CLOSED_BEFORE_ITS_LOOP = """
import { connect } from "physd";
const world = await connect(process.argv[1]).createWorld("w", {}, { paused: true });
const mirror = await world.mirror();
mirror.close();
await world.apply([{ addBody: {} }]);
for await (const frame of mirror) {
  console.log(frame.whole);
  break;
}
"""


def test_a_later_loop_still_gets_the_first_frame(daemon, node_project):
    command = ["node", "--input-type=module", "--eval", CLOSED_BEFORE_ITS_LOOP, daemon.address]
    assert run(*command, cwd=node_project) == "WHOLE_REASON_FIRST\n"


EDITED_TWICE = """
import { connect } from "physd";
const shape = { heightField: { columns: 2, rows: 2, heights: [0, 0, 0, 0] } };
const scene = { bodies: [{ type: "BODY_TYPE_STATIC", colliders: [{ id: 1, shape }] }] };
const world = await connect(process.argv[1]).createWorld("w", scene, { paused: true });
const mirror = await world.mirror();
const { heights } = mirror.colliders.get(1).shape.heightField;
const frames = [];
for await (const frame of mirror) {
  const column = frames.push(frame) - 1;
  if (column === 2) break;
  await world.apply([{ editHeightField: { id: 1, column, columns: 1, rows: 1, heights: [5] } }]);
}
console.log(heights.join(), frames[0].colliders[0].shape.heightField.heights.join());
"""


def test_an_edit_is_made_in_place_and_leaves_old_frames_alone(daemon, node_project):
    command = ["node", "--input-type=module", "--eval", EDITED_TWICE, daemon.address]
    assert run(*command, cwd=node_project) == "5,5,0,0 0,0,0,0\n"
