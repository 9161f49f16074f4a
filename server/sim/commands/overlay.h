#ifndef PHYSD_SERVER_SIM_COMMANDS_OVERLAY_H_
#define PHYSD_SERVER_SIM_COMMANDS_OVERLAY_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/sim/model.h"

namespace physd::server {

// A model as it will be after the commands checked so far, held as differences
// so that its cost follows the batch and not the world. What will get an
// assigned id cannot be named yet, and so is not listed.
class Overlay {
 public:
  // Ids below those of `id_limits` may be chosen.
  explicit Overlay(Model& model, const Progress& id_limits = {})
      : model_(model),
        shape_cache_(model.shape_cache()),
        id_limits_(id_limits) {}

  // It keeps nothing alive, so a batch that fails leaves no trace there.
  ShapeCache& shape_cache() const { return shape_cache_; }
  const Progress& id_limits() const { return id_limits_; }
  const Limits& limits() const { return model_.limits(); }
  // Fails if what has been added takes the world past a limit.
  absl::Status CheckRoom() const;
  // Whether a packed command passes over the ids that do not exist.
  bool skips_missing() const { return skips_missing_; }
  void set_skips_missing(bool skips) { skips_missing_ = skips; }

  const WorldSettings& settings() const {
    return settings_ ? *settings_ : model_.world().settings();
  }
  void set_settings(const WorldSettings& settings) { settings_ = settings; }

  bool Contains(BodyId id) const;
  bool Contains(ColliderId id) const;
  bool Contains(JointId id) const;
  std::optional<BodyRecord> Find(BodyId id) const;
  std::optional<ColliderRecord> Find(ColliderId id) const;
  std::optional<JointRecord> Find(JointId id) const;
  // These give null if there is none.
  const BodyProperties* FindProperties(BodyId id) const;

  const NamedShape* FindShape(const std::string& name) const;

  // Each adds or replaces.
  void Put(BodyId id, const BodyRecord& body);
  void Put(const ColliderRecord& collider);
  void Put(const JointRecord& joint);
  void Put(const NamedShape& shape);
  // Returns the bytes that the game's state then has in all.
  size_t PutGameState(const std::string& key, const std::string& value);

  void Remove(BodyId id);
  void Remove(ColliderId id);
  void Remove(JointId id);
  void RemoveShape(const std::string& name);

 private:
  // What the overlay has attached to a body, and may since have taken off.
  struct Attachments {
    std::vector<ColliderId> colliders;
    std::vector<JointId> joints;
    // Of colliders that have no id yet.
    std::vector<std::shared_ptr<const PreparedShape>> shapes;
  };

  void CountUse(const PreparedShape& shape, int change);

  const Model& model_;
  ShapeCache& shape_cache_;
  Progress id_limits_;
  bool skips_missing_ = false;
  // Added less removed.
  int64_t more_bodies_ = 0;
  int64_t more_colliders_ = 0;
  int64_t more_joints_ = 0;
  std::optional<WorldSettings> settings_;
  // An absent value marks a removal.
  absl::flat_hash_map<BodyId, std::optional<BodyRecord>> bodies_;
  absl::flat_hash_map<ColliderId, std::optional<ColliderRecord>> colliders_;
  absl::flat_hash_map<JointId, std::optional<JointRecord>> joints_;
  std::map<std::string, std::optional<NamedShape>> shapes_;
  absl::flat_hash_map<BodyId, Attachments> attachments_;
  // The bytes of each entry that has been set, and what they have added.
  absl::flat_hash_map<std::string, size_t> game_state_;
  int64_t more_game_state_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_OVERLAY_H_
