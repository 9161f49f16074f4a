#include "clients/cpp/frame_assembler.h"

#include <utility>

namespace physd::client {

absl::Status FrameAssembler::Join(v1::WatchWorldsResponse& response) {
  parts_ += response.frame_part().data();
  if (!response.frame_part().last()) return absl::OkStatus();
  return TakeWhole(*response.add_frames());
}

absl::Status FrameAssembler::Join(v1::ExchangeResponse& response) {
  parts_ += response.frame_part().data();
  if (!response.frame_part().last()) return absl::OkStatus();
  return TakeWhole(*response.add_outputs()->mutable_frame());
}

absl::Status FrameAssembler::TakeWhole(v1::Frame& frame) {
  if (frame.ParseFromString(std::exchange(parts_, {}))) return absl::OkStatus();
  return absl::DataLossError("the parts of a frame do not parse");
}

absl::Status FrameAssembler::ResolveShapes(v1::Frame& frame) {
  for (v1::Shape& shape : *frame.mutable_shared_shapes()) {
    v1::Shape& kept = shapes_[shape.key()];
    kept = std::move(shape);
    kept.clear_key();
  }
  absl::Status status;
  for (auto& [name, shape] : *frame.mutable_shapes())
    status.Update(Resolve(shape));
  for (v1::Collider& collider : *frame.mutable_colliders()) {
    if (collider.has_shape()) status.Update(Resolve(*collider.mutable_shape()));
  }
  for (const uint64_t key : frame.forgotten_shapes()) shapes_.erase(key);
  frame.clear_shared_shapes();
  frame.clear_forgotten_shapes();
  return status;
}

absl::Status FrameAssembler::Resolve(v1::Shape& shape) const {
  const uint64_t key = shape.key();
  shape.clear_key();
  if (key == 0 || shape.kind_case() != v1::Shape::KIND_NOT_SET)
    return absl::OkStatus();
  const auto shared = shapes_.find(key);
  if (shared == shapes_.end())
    return absl::DataLossError("a frame refers to a shape that was not sent");
  shape = shared->second;
  return absl::OkStatus();
}

}  // namespace physd::client
