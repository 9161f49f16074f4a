#include "server/scene/start.h"

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "server/scene/snapshot.h"

namespace physd::scene {

// A large field of the scene is a piece of its own.
Start::Start(std::string_view bytes, ShapeStore& store) {
  constexpr int kLargeFieldBytes = 4096;
  int kept = 0;
  const auto keep_until = [&](int end) {
    if (end > kept)
      pieces_.push_back(
          store.Intern(std::string(bytes.substr(kept, end - kept))));
    kept = end;
  };
  const auto size = static_cast<int>(bytes.size());
  google::protobuf::io::CodedInputStream input(
      reinterpret_cast<const uint8_t*>(bytes.data()),
      IsSnapshot(bytes) ? 0 : size);
  for (int start = 0; google::protobuf::internal::WireFormatLite::SkipField(
           &input, input.ReadTag());
       start = input.CurrentPosition()) {
    if (input.CurrentPosition() - start < kLargeFieldBytes) continue;
    keep_until(start);
    keep_until(input.CurrentPosition());
  }
  keep_until(size);
}

std::string Start::Bytes() const {
  std::string bytes;
  for (const ShapeStore::Encoded& piece : pieces_) bytes += *piece;
  return bytes;
}

absl::StatusOr<std::unique_ptr<Simulation>> Start::Load(
    v1::CreateWorldResponse& loaded, const Context& context) const {
  const std::string bytes = Bytes();
  if (IsSnapshot(bytes)) return ReadOwnSnapshot(bytes, loaded, context);
  v1::Scene scene;
  scene.ParseFromString(bytes);
  auto simulation = Simulation::Load(
      scene, loaded, {context.shapes, Limits::Widest(), context.cancelled});
  if (simulation.ok()) (*simulation)->model().set_limits(context.limits);
  return simulation;
}

}  // namespace physd::scene
