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
