// Undoes what one stream does to its frames to save bytes.
import { Code } from "@connectrpc/connect";
import { decode } from "../codec/decode.js";
import { joinParts } from "../connection.js";
import { PhysdError } from "../errors.js";
import { FrameSchema } from "../generated/physd/v1/frame_pb.js";
import type { Frame, Part, Shape } from "../generated/types.js";
import { expandPoses } from "./poses.js";

const sharedShapes = new WeakSet<Shape>();

/** Whether other colliders, of any world on the stream, may have this very object. */
export function isShared(shape: Shape | undefined): boolean {
  return shape !== undefined && sharedShapes.has(shape);
}

export class Unpacker {
  readonly #shapes = new Map<number, Shape>();
  #parts: Uint8Array[] = [];

  /** Returns the frame once it has the last part. */
  join(part: Part): Frame | undefined {
    this.#parts.push(part.data);
    if (!part.last) return undefined;
    const bytes = joinParts(this.#parts);
    this.#parts = [];
    return decode(FrameSchema, bytes) as Frame;
  }

  /** Expands compact poses, and puts shapes in place of their keys. It must see every frame. */
  unpack(frame: Frame): Frame {
    if (frame.poses) expandPoses(frame.poses);
    for (const { key = 0, ...shape } of frame.sharedShapes) {
      this.#shapes.set(key, shape);
      sharedShapes.add(shape);
    }
    for (const collider of frame.colliders) collider.shape &&= this.#resolve(collider.shape);
    for (const name in frame.shapes) frame.shapes[name] = this.#resolve(frame.shapes[name]);
    for (const key of frame.forgottenShapes) this.#shapes.delete(key);
    if (frame.sharedShapes.length > 0) frame.sharedShapes = [];
    if (frame.forgottenShapes.length > 0) frame.forgottenShapes = [];
    return frame;
  }

  #resolve(shape: Shape): Shape {
    if (shape.key === undefined) return shape;
    const shared = this.#shapes.get(shape.key);
    if (shared) return shared;
    throw new PhysdError(`a frame refers to shape ${shape.key}, which was not sent`, Code.Internal);
  }
}
