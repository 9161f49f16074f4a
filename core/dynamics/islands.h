// Islands are found only when some body is ready to sleep, and only among the
// awake. One that sleeps is kept as a list, and costs nothing until it wakes.
#ifndef PHYSD_CORE_DYNAMICS_ISLANDS_H_
#define PHYSD_CORE_DYNAMICS_ISLANDS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/btree_map.h"
#include "core/state/state.h"

namespace physd::internal {

inline bool IsReadyToSleep(const Body& body) {
  return body.still_seconds > 0 && body.still_seconds >= body.sleep_seconds;
}

class ScalarConstraint;

// What ties bodies together in one step, besides contacts and joints.
struct IslandLinks {
  std::span<ScalarConstraint* const> scalars;
  // By kinematic body, the body that it merely rides. It counts as a part of
  // that.
  const absl::btree_map<uint32_t, uint32_t>& carriers;
};

class IslandFinder {
 public:
  // Puts to sleep the islands whose bodies are all ready.
  void Run(State& state, const IslandLinks& links, bool any_ready);

  // Takes the state's sleep requests, between the solver and the write-back.
  // Returns the slots of the islands in which every body has one. The caller
  // must undo their motion, and Run then puts them to sleep.
  std::span<const uint32_t> GrantRequests(State& state,
                                          const IslandLinks& links);

  // A tick, so that idle ticks count whether or not they are stepped.
  uint64_t last_search = 0;

 private:
  void Link(uint32_t slot_a, uint32_t slot_b);
  void LinkAll(const State& state, const IslandLinks& links);
  void PutToSleep(State& state);

  // Whether this step began with sleep requests.
  bool has_requests_ = false;
  // The bodies whose requests it granted.
  std::vector<uint32_t> granted_;
  // By slot. Whatever is linked to slot 0 stays awake.
  std::vector<uint32_t> parents_;
  std::vector<uint32_t> island_of_root_;
  std::vector<uint32_t> sleepers_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_ISLANDS_H_
