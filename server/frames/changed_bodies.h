#ifndef PHYSD_SERVER_FRAMES_CHANGED_BODIES_H_
#define PHYSD_SERVER_FRAMES_CHANGED_BODIES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/frames/bounds_index.h"
#include "server/frames/pose_encoder.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"

namespace physd::server {

// The bodies that one set of changes has moved, edited or removed, as a table
// in order of id. The world must not change while it lives.
class ChangedBodies {
 public:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  struct Row {
    bool moved() const { return stepped || listed; }
    // If so, the next step's changes are sure to have it too.
    bool stays_awake() const { return stepped && !edited && !pose.sleeping; }

    // Only its id is set unless it has moved.
    BodyPose pose;
    // Whether the engine lists it as moved, whether Changes::moved does and it
    // exists, and whether it is in Changes::bodies.
    bool stepped = false;
    bool listed = false;
    bool edited = false;
  };

  // The bounds of some bodies' colliders, in order of body, with each one's
  // row.
  struct Colliders {
    std::vector<ColliderBounds> bounds;
    std::vector<uint32_t> rows;
  };

  // All the rows' colliders, by whether their bodies stay awake.
  struct Layout {
    Colliders awake;
    Colliders settled;
    BoundsIndex awake_index;
  };

  ChangedBodies(const World& world, const Changes& changes);

  bool stepped() const { return stepped_; }
  std::span<const Row> rows() const { return rows_; }
  uint32_t Find(BodyId id) const {
    const auto entry = row_of_id_.find(id);
    return entry == row_of_id_.end() ? kNoRow : entry->second;
  }

  // These are worked out when they are first asked for.
  const Layout& layout();
  // All the layers of a body's colliders. It must exist.
  uint32_t LayersOf(BodyId id);

 private:
  const World& world_;
  const bool stepped_;
  std::vector<Row> rows_;
  absl::flat_hash_map<BodyId, uint32_t> row_of_id_;
  std::optional<Layout> layout_;
  absl::flat_hash_map<BodyId, uint32_t> layers_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_CHANGED_BODIES_H_
