#ifndef PHYSD_SERVER_SIM_MODEL_H_
#define PHYSD_SERVER_SIM_MODEL_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "physd/world.h"
#include "server/sim/changes.h"
#include "server/sim/context.h"
#include "server/sim/game_state.h"
#include "server/sim/shape_cache.h"
#include "server/sim/warnings.h"

namespace physd::server {

// What users attach to a body, collider or joint.
struct Label {
  bool operator==(const Label&) const = default;

  std::string name;
  std::string user_data;
};

struct BodyRecord {
  BodyProperties properties;
  Label label;
};

struct ColliderRecord {
  BodyId body{};
  ColliderDefinition definition;
  std::shared_ptr<const PreparedShape> shape;
  Label label;
};

struct JointRecord {
  JointDefinition definition;
  Label label;
};

struct NamedShape {
  std::shared_ptr<const ShapeSource> source;
  // The latest use, kept so that the next need not prepare it again.
  std::shared_ptr<const PreparedShape> prepared;
  int collider_count = 0;
};

using ColliderShapes =
    absl::flat_hash_map<ColliderId, std::shared_ptr<const PreparedShape>>;

// A world, with what the engine does not keep: labels, the shapes as they were
// given, and a list of what has changed. Edits are checked by Batch.
class Model {
 public:
  Model(World world, const Context& context)
      : world_(std::move(world)),
        limits_(context.limits),
        shape_cache_(context.shapes, world_.settings().planar) {}

  const Limits& limits() const { return limits_; }
  void set_limits(const Limits& limits) { limits_ = limits; }
  const World& world() const { return world_; }
  ShapeCache& shape_cache() { return shape_cache_; }
  const ShapeCache& shape_cache() const { return shape_cache_; }
  const std::map<std::string, NamedShape>& shapes() const { return shapes_; }
  const ColliderShapes& collider_shapes() const { return collider_shapes_; }
  GameState& game_state() { return game_state_; }
  const GameState& game_state() const { return game_state_; }

  std::optional<BodyRecord> Find(BodyId id) const;
  std::optional<ColliderRecord> Find(ColliderId id) const;
  std::optional<JointRecord> Find(JointId id) const;
  std::vector<ColliderId> CollidersOf(BodyId id) const;
  // In increasing order. They are kept, so that each page of a list is cheap.
  const std::vector<BodyId>& BodyIds() const;
  const std::vector<JointId>& JointIds() const;
  // The length of one label, or of all with the game's state.
  size_t LabelBytes(BodyId id) const;
  size_t LabelBytes(ColliderId id) const;
  size_t LabelBytes(JointId id) const;
  size_t LabelBytes() const;

  absl::Status SetSettings(const WorldSettings& settings);
  // If the shape's source has no name, colliders get it as an inline shape.
  void AddShape(const std::string& name, const NamedShape& shape);
  void RemoveShape(const std::string& name);

  // `colliders` goes with `body.colliders`.
  absl::StatusOr<BodyId> Add(const BodyDefinition& body, const Label& label,
                             std::span<const ColliderRecord> colliders);
  absl::StatusOr<ColliderId> Add(const ColliderRecord& collider);
  absl::StatusOr<JointId> Add(const JointRecord& joint);
  absl::Status Update(BodyId id, const BodyRecord& body);
  void Resend(BodyId id) { changes_.bodies.insert(id); }
  absl::Status Update(const ColliderRecord& collider);
  absl::Status Update(const JointRecord& joint);
  absl::Status Edit(ColliderId id, const HeightFieldEdit& edit);
  absl::Status Remove(BodyId id);
  absl::Status Remove(ColliderId id);
  absl::Status Remove(JointId id);

  // The world, for a call that changes only the pose or motion of body `id`.
  World& Move(BodyId id);
  // The same, for a teleport, which also moves what is attached to the body.
  World& Place(BodyId id);
  // The same, for one that changes nothing that frames show.
  World& Unseen() { return world_; }

  // Returns the wall time that the engine took, in seconds. It fails only
  // past the limit on contacts, or if `admit` refuses; see World::TryStep.
  absl::StatusOr<double> Step(Executor* executor, AdmitPairs admit);
  // The world, for a call that changes only the state of a component of body
  // `id`.
  World& Steer(BodyId id, ComponentKind kind);

  // Returns what it hit.
  absl::StatusOr<std::vector<BlastHit>> Apply(const Blast& blast);
  absl::Status LoadCaches(std::string_view caches) {
    return world_.LoadCaches(caches);
  }
  absl::Status RestoreTouches(
      std::span<const std::pair<ColliderId, ColliderId>> pairs) {
    return world_.RestoreTouches(pairs);
  }
  void HoldStructure(bool hold) { world_.HoldStructure(hold); }
  absl::Status SkipTicks(uint64_t count) { return world_.SkipTicks(count); }
  void AddEvent(TimedEvent event);
  // Events go to `sink` as they happen, and are not kept among the changes.
  void DivertEvents(std::function<void(const TimedEvent&)> sink) {
    event_sink_ = std::move(sink);
  }

  bool changed() const { return !changes_.empty(); }
  // Those that have not been taken.
  const Changes& changes() const { return changes_; }
  // Everything since the last call, the events that edits caused included.
  Changes TakeChanges();
  Warnings& warnings() { return warnings_; }

  // What edits have approximated or done in vain since the last call: the first
  // hundred.
  void MoveWarningsTo(google::protobuf::RepeatedPtrField<std::string>& list);

 private:
  void Remember(ColliderId id, const ColliderRecord& collider);
  void Forget(ColliderId id);
  void Forget(JointId id);
  void Forget(const BodyRemoved& removed);
  void AddEvents(std::span<const Event> events);

  World world_;
  Limits limits_;
  ShapeCache shape_cache_;
  std::map<std::string, NamedShape> shapes_;
  ColliderShapes collider_shapes_;
  GameState game_state_;
  // Only those that are not empty.
  absl::flat_hash_map<BodyId, Label> body_labels_;
  absl::flat_hash_map<ColliderId, Label> collider_labels_;
  absl::flat_hash_map<JointId, Label> joint_labels_;
  // Empty until asked for, and again after one is added or removed.
  mutable std::vector<BodyId> body_ids_;
  mutable std::vector<JointId> joint_ids_;
  Changes changes_;
  uint64_t event_count_ = 0;
  std::function<void(const TimedEvent&)> event_sink_;
  Warnings warnings_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_MODEL_H_
