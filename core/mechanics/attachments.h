// Kinematic bodies that follow others. Before the solver each gets the velocity
// that takes it to where its parent is heading, so that it pushes what is in
// its way. Afterwards it is put exactly where the parent has gone.
#ifndef PHYSD_CORE_MECHANICS_ATTACHMENTS_H_
#define PHYSD_CORE_MECHANICS_ATTACHMENTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/btree_map.h"
#include "core/collision/broad_phase.h"

namespace physd::internal {

struct Follower {
  uint32_t body;
  uint32_t parent;
};

// Appends all that follow the body `id`, each after its own parent. That is the
// world body where the id is not in use.
void AppendFollowers(const State& state, BodyId id,
                     std::vector<Follower>& followers);

// Where the follower belongs now. If it has no offset yet, it takes the one
// that it is at.
Placement PlacementOfFollower(State& state, const Follower& follower);

class Attachments {
 public:
  // Lists the enabled bodies whose parent exists.
  void Begin(const State& state);
  std::span<const Follower> followers() const { return followers_; }

  // Sets their velocities. It may be repeated once more parents have got
  // theirs.
  void Aim(State& state, BroadPhase& broad_phase) const;
  // After the narrow phase, which may have woken a parent.
  void CatchUp(State& state) const;
  // After the bodies have moved. It adds to `carriers` those that merely ride.
  void End(State& state, BroadPhase& broad_phase,
           absl::btree_map<uint32_t, uint32_t>& carriers) const;

 private:
  std::vector<Follower> followers_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_ATTACHMENTS_H_
