import type { Joint } from "physd";
import { byId, element, setText } from "../dom";
import { JointReadings } from "../model/joint-readings";
import { kindOfJoint, visibleName } from "../model/names";
import type { Session } from "../model/session";
import { isDragSpring } from "../model/spring-tracker";
import { readout, type Field } from "./fields";
import { describeFreedoms, describeLoad, mainValue } from "./joint-text";
import { SearchList } from "./search-list";

/** The list of joints, and the details of the selected one. */
export class JointPanels {
  readonly #list: SearchList<Joint>;
  readonly #readings: JointReadings;
  readonly #ends = (["bodyA", "bodyB"] as const).map((end) => {
    const onclick = (): unknown => (this.session.selected = this.#selected?.[end]);
    return element("button", { type: "button", className: "link given-name", onclick });
  });
  readonly #fields: Field[];

  constructor(private readonly session: Session) {
    this.#list = new SearchList<Joint>("joints", {
      items: this.#joints.bind(this),
      words: (joint): string => `${joint.name ?? ""} ${kindOfJoint(joint)} ${this.#endsOf(joint)}`,
      cells: this.#cells.bind(this),
      selected: (): number | undefined => session.selectedJoint,
      select: (id): number => (session.selectedJoint = id),
    });
    this.#readings = new JointReadings(session, () => this.#list.inView);
    this.#fields = this.#makeFields();
    const ends = element("div", { className: "readout" }, this.#ends[0], " and ", this.#ends[1]);
    byId("joint-fields").replaceChildren(
      element("div", { className: "field" }, element("span", {}, "Between"), ends),
      ...this.#fields.map(({ row }) => row),
    );
  }

  update(): void {
    this.#list.update();
    const joint = this.#selected;
    byId("joint").hidden = !joint;
    byId("body").hidden = joint !== undefined;
    if (!joint) return;
    setText(byId("joint-state"), `${kindOfJoint(joint)} · id ${joint.id}`);
    [joint.bodyA, joint.bodyB].forEach((id = 0, index) => {
      setText(this.#ends[index], this.session.nameOf(id));
      this.#ends[index].disabled = id === 0;
    });
    for (const field of this.#fields) field.refresh();
  }

  get #selected(): Joint | undefined {
    return this.session.timeline?.replica.joints.get(this.session.selectedJoint ?? 0);
  }

  *#joints(): Generator<[number, Joint]> {
    for (const entry of this.session.timeline?.replica.joints ?? [])
      if (!isDragSpring(entry[1])) yield entry;
  }

  #endsOf({ bodyA = 0, bodyB = 0 }: Joint): string {
    return `${this.session.nameOf(bodyA)} – ${this.session.nameOf(bodyB)}`;
  }

  #cells(joint: Joint): { name: string; detail: string } {
    const read = this.#readings.of(joint.id);
    const load = describeLoad("force", read?.force, this.session.lengthUnit);
    return {
      name: visibleName(joint.name) ?? this.#endsOf(joint),
      detail: [kindOfJoint(joint), read && mainValue(read), load].filter(Boolean).join(" · "),
    };
  }

  #makeFields(): Field[] {
    const { session } = this;
    const row = (label: string, describe: (joint: Joint) => string): Field =>
      readout(label, () => {
        const joint = this.#selected;
        return joint ? describe(this.#readings.of(joint.id) ?? joint) : "";
      });
    const load = (
      label: string,
      kind: "force" | "torque",
      limit: "breakForce" | "breakTorque",
    ): Field =>
      row(label, (joint) => {
        const [now, most] = [joint[kind], joint[limit]].map((each) =>
          describeLoad(kind, each, session.lengthUnit),
        );
        return [now, most && `breaks at ${most}`].filter(Boolean).join(", ");
      });
    return [
      row("Joint name", ({ name }) => name ?? ""),
      row("Pose", describeFreedoms),
      load("Force", "force", "breakForce"),
      load("Torque", "torque", "breakTorque"),
      row("Note", () => (session.history.live ? "" : "Angles and loads are known only when live.")),
    ];
  }
}
