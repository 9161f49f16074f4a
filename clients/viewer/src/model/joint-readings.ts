import type { Joint } from "physd";
import { poll } from "../polling";
import type { Session } from "./session";

const INTERVAL_MS = 250;
// Up to this many, one call for all of them costs less than a call for each that is in view.
const FEW_JOINTS = 300;

/** Joints with their angles and loads, which frames leave out, so they are asked for. */
export class JointReadings {
  #joints = new Map<number, Joint>();

  /** `listed` gives the ids of those that are in view. The selected one is read too. */
  constructor(
    private readonly session: Session,
    listed: () => number[],
  ) {
    poll(INTERVAL_MS, session.stop, async () => {
      const { history, selectedJoint = [] } = session;
      const joints = await this.#read(history.live ? listed().concat(selectedJoint) : []);
      this.#joints = new Map(joints.map((joint) => [joint.id, joint]));
    });
  }

  /** Gives nothing while the past is shown, since the daemon reads joints only in the present. */
  of(id: number): Joint | undefined {
    return this.session.history.live ? this.#joints.get(id) : undefined;
  }

  async #read(ids: number[]): Promise<Joint[]> {
    const { world, mirror } = this.session;
    if (ids.length > 1 && (mirror?.joints.size ?? 0) <= FEW_JOINTS) return world.joints();
    const joints: Joint[] = [];
    // One at a time, since a browser has few connections to a host.
    for (const id of ids) if (mirror?.joints.has(id)) joints.push(await world.joint(id));
    return joints;
  }
}
