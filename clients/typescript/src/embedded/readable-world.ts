import { WorldService } from "../generated/physd/v1/world_service_pb.js";
import type * as v1 from "../generated/types.js";
import { toAnswers, type Answers } from "../world.js";
import type { Instance, Method } from "./instance.js";
import { copyPoses, type LocalPoses } from "./poses.js";

const methods = WorldService.method;

/** What can be read of a local world, and of the world that a predictor shows. */
export class ReadableWorld {
  #poses: LocalPoses | undefined;
  // The instance's count of writes when the poses were copied.
  #posesAt = -1;

  protected constructor(
    /** @internal */
    protected readonly instance: Instance,
    readonly name: string,
  ) {}

  /** Ask for them anew after each change. That refills the same arrays, if they still fit. */
  get poses(): LocalPoses {
    if (!this.#poses || this.#posesAt !== this.instance.writes) {
      this.#poses = copyPoses(this.instance.poses(this.name), this.#poses);
      this.#posesAt = this.instance.writes;
    }
    return this.#poses;
  }

  status(
    options: Pick<v1.GetWorldRequestInit, "includeStateHash" | "includeGameState"> = {},
  ): v1.WorldStatus {
    const response = this.instance.read(methods.getWorld, { ...options, name: this.name });
    return (response as Required<v1.GetWorldResponse>).world;
  }

  /** Answers queries from one state. Each result has its own status. */
  query(queries: readonly v1.QueryInit[]): Answers {
    return toAnswers(this.#read(methods.queryWorld, { queries }) as v1.QueryWorldResponse);
  }

  body(id: number): v1.Body {
    return (this.#read(methods.getBody, { id }) as Required<v1.GetBodyResponse>).body;
  }

  joint(id: number): v1.Joint {
    return (this.#read(methods.getJoint, { id }) as Required<v1.GetJointResponse>).joint;
  }

  bodies(): v1.Body[] {
    return this.#pages<v1.ListBodiesResponse>(methods.listBodies).flatMap((page) => page.bodies);
  }

  joints(): v1.Joint[] {
    return this.#pages<v1.ListJointsResponse>(methods.listJoints).flatMap((page) => page.joints);
  }

  #read(method: Method, request: object): unknown {
    return this.instance.read(method, { ...request, world: this.name });
  }

  #pages<Page extends { nextPageToken: string }>(method: Method): Page[] {
    const pages: Page[] = [];
    do pages.push(this.#read(method, { pageToken: pages.at(-1)?.nextPageToken }) as Page);
    while (pages.at(-1)?.nextPageToken);
    return pages;
  }
}
