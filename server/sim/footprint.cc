#include "server/sim/footprint.h"

#include "absl/container/flat_hash_set.h"
#include "server/base/errors.h"

namespace physd::server {

namespace {

constexpr size_t kHeldPerItem = 1000;
constexpr size_t kHeldPerPair = 600;
// A batch holds each item in its overlay and its edits too.
constexpr size_t kAppliedPerItem = 2500;
constexpr size_t kCopiedPerEdit = size_t{128} << 10;
// A result is held as a message, as bytes, and as the parts that are sent.
constexpr size_t kCopiesToSend = 4;

}  // namespace

size_t ItemCount(const World& world) {
  return size_t{0} + world.body_count() + world.collider_count() +
         world.joint_count();
}

size_t NamedShapesLength(const Model& model) {
  size_t length = 0;
  for (const auto& [name, shape] : model.shapes())
    length += name.size() + shape.source->encoded->size();
  return length;
}

size_t InlineLength(const PreparedShape& shape) {
  return shape.source->name.empty() ? shape.source->encoded->size() : 0;
}

size_t BytesOf(const World& world) {
  return kHeldPerItem * ItemCount(world) + kHeldPerPair * world.pair_count() +
         world.history_bytes();
}

size_t BytesToLoad(const v1::Scene& scene) {
  size_t items = scene.bodies_size() + scene.joints_size();
  for (const v1::Body& body : scene.bodies())
    items += body.colliders_size() + body.vehicle().wheels_size();
  // Labels, shapes as they were given and the script are kept as they are.
  return kHeldPerItem * items + scene.ByteSizeLong() +
         kHeldPerPair * scene.progress().touching_colliders_size() / 2;
}

size_t BytesToApply(const Commands& commands) {
  size_t bytes = 0;
  for (const v1::Command& command : commands) {
    if (command.has_add_body() || command.has_add_collider() ||
        command.has_add_joint() || command.has_add_shape())
      bytes += kAppliedPerItem * (1 + command.add_body().colliders_size()) +
               2 * command.ByteSizeLong();
    // An edit copies whole bands of a field's rows, for its plan and for the
    // world.
    if (command.has_edit_height_field())
      bytes += kCopiedPerEdit + 4 * command.ByteSizeLong();
    const int moves = command.set_kinematic_targets().ids_size() +
                      command.move_characters().ids_size() +
                      command.drive_vehicles().ids_size() +
                      command.apply_forces().ids_size();
    bytes += kAppliedPerItem * (command.drive_joints().ids_size() + moves / 8);
    bytes += command.set_game_state().value().size();
    bytes += kHeldPerItem * (command.add_body().vehicle().wheels_size() +
                             command.update_body().vehicle().wheels_size());
    // An update grows the world only by its label.
    bytes += command.update_body().user_data().size() +
             command.update_collider().user_data().size() +
             command.update_joint().user_data().size();
  }
  return bytes;
}

size_t BytesToCopy(const Simulation& simulation) {
  return BytesOf(simulation.world()) + simulation.model().LabelBytes() +
         simulation.ScriptBytes();
}

size_t SnapshotLength(const Simulation& simulation) {
  const Model& model = simulation.model();
  size_t length = kEncodedPerItem * ItemCount(model.world()) +
                  kEncodedPerPair * model.world().pair_count() +
                  model.LabelBytes() + simulation.ScriptBytes() +
                  NamedShapesLength(model);
  absl::flat_hash_set<const StoredBytes*> seen;
  for (const auto& [id, shape] : model.collider_shapes()) {
    if (seen.insert(shape->source->encoded.get()).second)
      length += InlineLength(*shape);
  }
  return length;
}

size_t ReportLength(const World& world, const Changes& changes) {
  return kEncodedPerEvent * (world.body_count() + changes.events.size());
}

absl::StatusOr<Reservation> ReserveToSend(std::string_view field, size_t length,
                                          const Model& model) {
  // A game's frames are smaller, and should cost no lock.
  constexpr size_t kNegligibleLength = size_t{64} << 10;
  if (length < kNegligibleLength) return nullptr;
  if (length > kLargestMessageBytes) {
    return AtField(field, absl::ResourceExhaustedError(
                              "would take over 2 GiB as a message; a shape "
                              "that has a name is sent only once"));
  }
  return model.limits().Reserve(field, kCopiesToSend * length,
                                BytesOf(model.world()));
}

}  // namespace physd::server
