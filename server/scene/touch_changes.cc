#include "server/scene/touch_changes.h"

#include <tuple>

#include "absl/container/flat_hash_set.h"

namespace physd::scene {

void AddTouchChanges(const std::vector<ColliderPair>& before,
                     const World& world, std::vector<TimedEvent>& events) {
  const auto key = [](const ColliderPair& pair) {
    return std::tuple(pair.body_a, pair.body_b, pair.collider_a,
                      pair.collider_b, pair.sensor);
  };
  const std::vector<ColliderPair> after = world.TouchingPairs();
  if (after == before) return;
  absl::flat_hash_set<decltype(key({}))> started(after.size());
  for (const ColliderPair& pair : after) started.insert(key(pair));
  for (const ColliderPair& pair : before) {
    if (started.erase(key(pair)) > 0) continue;
    const bool exist =
        world.Contains(pair.collider_a) && world.Contains(pair.collider_b);
    events.push_back(
        {world.tick(), CollisionEnded{pair, exist ? EndReason::kSeparated
                                                  : EndReason::kRemoved}});
  }
  if (started.empty()) return;
  for (const Touch& touch : world.Touches()) {
    if (started.contains(key(touch.pair)))
      events.push_back({world.tick(), CollisionStarted{touch}});
  }
}

}  // namespace physd::scene
