#include "server/frames/touch_diff.h"

#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace physd::server {

namespace {

auto KeyOfTouch(const ColliderPair& pair) {
  return std::tuple(pair.body_a, pair.body_b, pair.collider_a, pair.collider_b,
                    pair.sensor);
}

using TouchKey = decltype(KeyOfTouch({}));

// Null unless it is a start or an end.
const ColliderPair* ChangedPair(const TimedEvent& timed) {
  const Event* event = std::get_if<Event>(&timed.what);
  if (const auto* start = std::get_if<CollisionStarted>(event))
    return &start->pair;
  const auto* end = std::get_if<CollisionEnded>(event);
  return end == nullptr ? nullptr : &end->pair;
}

void AppendChanges(const std::vector<ColliderPair>& before, const World& world,
                   std::vector<TimedEvent>& events) {
  const std::vector<ColliderPair> after = world.TouchingPairs();
  if (after == before) return;
  absl::flat_hash_set<TouchKey> started(after.size());
  for (const ColliderPair& pair : after) started.insert(KeyOfTouch(pair));
  for (const ColliderPair& pair : before) {
    if (started.erase(KeyOfTouch(pair)) > 0) continue;
    const bool exist =
        world.Contains(pair.collider_a) && world.Contains(pair.collider_b);
    events.push_back(SyntheticEvent(
        world.tick(), CollisionEnded{pair, exist ? EndReason::kSeparated
                                                 : EndReason::kRemoved}));
  }
  if (started.empty()) return;
  for (const Touch& touch : world.Touches()) {
    if (started.contains(KeyOfTouch(touch.pair)))
      events.push_back(SyntheticEvent(world.tick(), CollisionStarted{touch}));
  }
}

// A pair's starts and ends alternate, so each undoes the one before. What is
// left has the same outcome, and at most one event for each pair.
void CancelChanges(std::vector<TimedEvent>& events) {
  absl::flat_hash_map<TouchKey, size_t> standing;
  for (size_t i = 0; i < events.size(); ++i) {
    const ColliderPair* pair = ChangedPair(events[i]);
    if (pair != nullptr && !standing.try_emplace(KeyOfTouch(*pair), i).second)
      standing.erase(KeyOfTouch(*pair));
  }
  std::vector<TimedEvent> kept;
  for (size_t i = 0; i < events.size(); ++i) {
    const ColliderPair* pair = ChangedPair(events[i]);
    const auto entry = pair ? standing.find(KeyOfTouch(*pair)) : standing.end();
    if (pair == nullptr || (entry != standing.end() && entry->second == i))
      kept.push_back(std::move(events[i]));
  }
  events = std::move(kept);
}

}  // namespace

void AddTouchChanges(const std::vector<ColliderPair>& before,
                     const World& world, std::vector<TimedEvent>& events) {
  const bool had_events = !events.empty();
  AppendChanges(before, world, events);
  if (had_events) CancelChanges(events);
}

}  // namespace physd::server
