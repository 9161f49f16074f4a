import type { ShownBody } from "../model/replica";
import type { Session } from "../model/session";
import { swatchOf } from "../render/materials";
import { SearchList } from "./search-list";

function stateOf({ definition, isStatic, sleeping }: ShownBody): string {
  if (definition.disabled) return "disabled";
  const type = isStatic ? "static" : definition.type === "BODY_TYPE_KINEMATIC" && "kinematic";
  return [type, sleeping && "asleep"].filter(Boolean).join(", ");
}

/** The bodies of the moment that is shown, with those that a click cannot reach. */
export function bodyList(session: Session): SearchList<ShownBody> {
  const nameOf = ({ definition: { id, name } }: ShownBody): string => session.names.body(id, name);
  return new SearchList<ShownBody>("bodies", {
    items: () => session.timeline?.replica.bodies ?? [],
    words: (body) => `${nameOf(body)} ${stateOf(body)}`,
    cells: (body) => ({ name: nameOf(body), detail: stateOf(body), color: swatchOf(body) }),
    selected: () => session.selected,
    select: (id) => (session.selected = id),
  });
}
