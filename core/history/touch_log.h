#ifndef PHYSD_CORE_HISTORY_TOUCH_LOG_H_
#define PHYSD_CORE_HISTORY_TOUCH_LOG_H_

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "physd/events.h"

namespace physd::internal {

// The starts and ends within a world's history, by body, so that they can be
// undone.
class TouchLog {
 public:
  // `tick` is the first that shows them, and never falls.
  void Add(std::span<const Event> events, uint64_t tick);
  void ForgetUpTo(uint64_t tick);

  // Turns the pairs that a body touches now into those of `tick`. `pending` has
  // happened since the last Add.
  void Rewind(BodyId body, double tick, std::span<const Event> pending,
              std::vector<Touch>& touches) const;

 private:
  struct Change {
    uint64_t tick;
    ColliderPair pair;
    bool started;
  };

  absl::flat_hash_map<BodyId, std::vector<Change>> changes_;
  // The tick and body of each change.
  std::deque<std::pair<uint64_t, BodyId>> ages_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_HISTORY_TOUCH_LOG_H_
