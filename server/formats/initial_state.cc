#include "server/formats/initial_state.h"

#include <utility>

#include "physd/v1/snapshot.pb.h"
#include "server/base/errors.h"
#include "server/codec/decoded_size.h"
#include "server/codec/wire_fields.h"
#include "server/formats/snapshot.h"
#include "server/sim/scene_loader.h"

namespace physd::server {

namespace {

// Notes where the contents of each large field begin and end, down to the
// shapes. A shape is then the same piece as the world itself has stored.
void FindCuts(std::string_view message,
              const google::protobuf::Descriptor& type,
              std::vector<const char*>& cuts) {
  constexpr size_t kLargeFieldBytes = 4096;
  while (const std::optional<WireField> field = TakeField(message)) {
    if (!field->payload || field->payload->size() < kLargeFieldBytes) continue;
    const auto* known = type.FindFieldByNumber(field->number);
    const auto* inner = known != nullptr ? known->message_type() : nullptr;
    cuts.push_back(field->payload->data());
    if (inner != nullptr && inner != v1::Shape::descriptor())
      FindCuts(*field->payload, *inner, cuts);
    cuts.push_back(message.data());
  }
}

}  // namespace

InitialState::InitialState(std::string_view bytes, ShapeStore& store) {
  std::vector<const char*> cuts = {bytes.data()};
  IsSnapshot(bytes) ? FindCuts(bytes.substr(kSnapshotMagic.size()),
                               *v1::Snapshot::descriptor(), cuts)
                    : FindCuts(bytes, *v1::Scene::descriptor(), cuts);
  cuts.push_back(bytes.data() + bytes.size());
  for (size_t i = 1; i < cuts.size(); ++i) {
    if (cuts[i] > cuts[i - 1])
      pieces_.push_back(store.Intern(std::string(cuts[i - 1], cuts[i])));
  }
}

size_t InitialState::size() const {
  size_t bytes = 0;
  for (const ShapeStore::Encoded& piece : pieces_) bytes += piece->size();
  return bytes;
}

std::string InitialState::Bytes() const {
  std::string bytes;
  bytes.reserve(size());
  for (const ShapeStore::Encoded& piece : pieces_) piece->AppendTo(bytes);
  return bytes;
}

absl::StatusOr<std::unique_ptr<Simulation>> InitialState::Load(
    v1::CreateWorldResponse& loaded, const Context& context) const {
  const Limits widest = context.ForStored().limits;
  if (const auto copy = widest.Reserve("start", size()); !copy.ok())
    return copy.status();
  const std::string bytes = Bytes();
  if (IsSnapshot(bytes)) {
    auto restored = ReadOwnSnapshot(bytes, loaded, context);
    if (!restored.ok()) return restored.status();
    return std::move(restored->simulation);
  }
  auto memory = widest.Reserve(
      "start", DecodedSize(bytes, *v1::Scene::descriptor(), widest));
  if (!memory.ok()) return memory.status();
  v1::Scene scene;
  scene.ParseFromString(bytes);
  memory->reset();
  auto simulation = LoadScene(scene, loaded, context.ForStored());
  if (simulation.ok()) (*simulation)->model().set_limits(context.limits);
  return simulation;
}

absl::StatusOr<NewWorld> LoadNewWorld(const v1::CreateWorldRequest& request,
                                      v1::CreateWorldResponse& response,
                                      const Context& context) {
  if (request.snapshot().empty()) {
    auto simulation = LoadScene(request.scene(), response, context);
    PHYSD_RETURN_IF_ERROR(InField("scene", simulation.status()));
    return NewWorld{*std::move(simulation),
                    {request.scene().SerializeAsString(), *context.shapes}};
  }
  if (request.has_scene())
    return InvalidField("snapshot", "cannot be given with a scene");
  auto restored = ReadSnapshot(request.snapshot(), response, context);
  PHYSD_RETURN_IF_ERROR(InField("snapshot", restored.status()));
  return NewWorld{std::move(restored->simulation),
                  {request.snapshot(), *context.shapes}};
}

}  // namespace physd::server
