import { Box3, Vector3 } from "three";
import { byId, inputById, isShortcut } from "../dom";
import type { Session } from "../model/session";
import { poll } from "../polling";
import { BodyMeshes, type Look } from "./bodies";
import { ChaseCamera } from "./chase-camera";
import { contactsOf } from "./contact-marks";
import { interestingBounds, middleOf, unionOf } from "./framing";
import type { Overlays } from "./overlays";
import type { Stage } from "./stage";

const CONTACT_INTERVAL_MS = 50;
// Contacts are asked for this many bodies, nearest to the middle of the view first.
const MAX_CONTACT_BODIES = 2000;
const USUAL_VIEWPOINT = new Vector3(0.45, 0.42, 1);
const TABLE_VIEWPOINT = new Vector3(0, 1.25, 1);
// A world less than this high for its width is a table, and is seen from above.
const TABLE_FLATNESS = 0.1;

/** Draws a session's world on the stage. */
export class WorldView {
  meshes: BodyMeshes | undefined;
  #framed = false;
  #chase: ChaseCamera | undefined;
  /** What the overlays were last drawn for. */
  #overlaid = "";
  #contactsStale = true;

  constructor(
    private readonly session: Session,
    private readonly stage: Stage,
    private readonly overlays: Overlays,
  ) {
    const options = { signal: session.stop };
    byId("tools").addEventListener("change", () => (stage.dirty = true), options);
    byId("fit").addEventListener("click", this.#fit.bind(this), options);
    window.addEventListener(
      "keydown",
      (event) => {
        if (isShortcut(event) && event.key.toLowerCase() === "f") this.#fit();
      },
      options,
    );
    session.onFrame.push(() => (this.#contactsStale = true));
    poll(CONTACT_INTERVAL_MS, session.stop, () => this.#fetchContacts());
    session.stop.addEventListener("abort", () => {
      this.meshes?.dispose();
      overlays.finish();
      stage.dirty = true;
    });
  }

  update(): void {
    const { session, stage } = this;
    const meshes = this.#currentMeshes();
    if (!meshes) return;
    // A world that starts empty is framed again as things are added.
    if (!this.#framed && meshes.replica.stale.colliders.size > 0) this.#frameAll(meshes, true);
    this.#follow(meshes);
    if (meshes.replica.colliders.size > 0) stage.refocus(session.lengthUnit);
    this.#updateMeshes(meshes);
    const overlaid = [session.selectedJoint, session.history.live].join();
    if (overlaid !== this.#overlaid) stage.dirty = true;
    this.#overlaid = overlaid;
    if (stage.dirty) this.#drawOverlays(meshes);
  }

  #drawOverlays(meshes: BodyMeshes): void {
    const { selected, selectedJoint, followed, timeline, lengthUnit } = this.session;
    const wants = (name: string): boolean => inputById(`show-${name}`).checked;
    const contacts = wants("contacts")
      ? [...contactsOf(meshes.replica, timeline?.tick ?? 0, lengthUnit)]
      : [];
    // In the present a point is measured again within a few frames, so it would only flicker.
    for (const contact of timeline?.live ? contacts : []) contact.exact = true;
    this.overlays.draw(meshes, {
      contacts,
      velocities: wants("velocities"),
      bounds: wants("bounds"),
      joints: wants("joints"),
      // Its boxes would be in a driver's way.
      selected: followed === undefined ? selected : undefined,
      selectedJoint,
    });
  }

  #follow(meshes: BodyMeshes): void {
    const id = this.session.followed ?? 0;
    const body = meshes.replica.bodies.get(id);
    if (!body && this.#chase) this.stage.dirty = true;
    if (!body) this.#chase = undefined;
    else if (this.#chase?.bodyId !== id) this.#chase = new ChaseCamera(id, this.stage, meshes);
    if (body) this.#chase?.update(body, meshes.look.planar);
  }

  #updateMeshes(meshes: BodyMeshes): void {
    const { stage } = this;
    if (meshes.update(stage, stage.focusMoved, this.session.selected)) stage.dirty = true;
    stage.focusMoved = false;
  }

  #currentMeshes(): BodyMeshes | undefined {
    const { timeline, planar, lengthUnit } = this.session;
    if (!timeline) return undefined;
    const look: Look = { planar, lengthUnit, xRay: inputById("x-ray").checked };
    const old = this.meshes;
    if (old?.replica === timeline.replica && JSON.stringify(old.look) === JSON.stringify(look))
      return old;
    if (old?.look.planar !== planar) this.#framed = false;
    old?.dispose();
    this.meshes = new BodyMeshes(timeline.replica, look);
    this.stage.planar = planar;
    this.stage.scene.add(this.meshes.group);
    this.stage.dirty = true;
    return this.meshes;
  }

  #fit(): void {
    const { meshes, stage } = this;
    if (!meshes) return;
    const { selected, selectedJoint } = this.session;
    const joint = meshes.replica.joints.get(selectedJoint ?? 0);
    const ids = joint ? [joint.bodyA, joint.bodyB] : [selected];
    const box = unionOf(ids.flatMap((id = 0) => [...meshes.boundsOf(id)]));
    if (box.isEmpty()) this.#frameAll(meshes, false);
    else stage.fit(box.expandByScalar(box.getSize(new Vector3()).length() / 3));
  }

  #frameAll(meshes: BodyMeshes, chooseViewpoint: boolean): void {
    // Bounds are found from floats, so the origin must be among the bodies first.
    this.stage.moveOrigin(middleOf([...meshes.replica.bodies.values()]));
    this.#updateMeshes(meshes);
    const found = interestingBounds(meshes);
    const box = found.isEmpty()
      ? new Box3().expandByPoint(new Vector3()).expandByScalar(3 * meshes.look.lengthUnit)
      : found;
    const { x, y, z } = box.getSize(new Vector3());
    const viewpoint = y < TABLE_FLATNESS * z && x < z ? TABLE_VIEWPOINT : USUAL_VIEWPOINT;
    this.stage.fit(box, chooseViewpoint ? viewpoint : undefined);
    this.stage.focusMoved = true;
    this.#framed = !found.isEmpty();
  }

  // The stream says when a touch starts, but only a query says where it is now.
  async #fetchContacts(): Promise<void> {
    const { mirror, world, history } = this.session;
    if (!mirror || !this.#contactsStale || !inputById("show-contacts").checked) return;
    this.#contactsStale = false;
    const middle = this.stage.target.clone().add(this.stage.origin);
    const queries = [...mirror.bodies.values()]
      .filter(({ type }) => type !== "BODY_TYPE_STATIC")
      .map(({ id, position }) => ({ id, distance: middle.distanceToSquared(position) }))
      .sort((a, b) => a.distance - b.distance)
      .slice(0, MAX_CONTACT_BODIES)
      .map(({ id }) => ({ bodyContacts: { id } }));
    const { tick, results } = await world.query(queries);
    history.touches.measure(
      tick,
      results.flatMap(({ contacts }) => contacts),
      mirror,
    );
    if (history.live) this.stage.dirty = true;
  }
}
