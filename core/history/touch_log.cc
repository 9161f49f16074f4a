#include "core/history/touch_log.h"

#include <algorithm>
#include <tuple>
#include <variant>

#include "absl/container/flat_hash_set.h"

namespace physd::internal {

namespace {

// Calls visit(pair, started) for each start and end.
template <typename Visit>
void ForEachChange(std::span<const Event> events, Visit visit) {
  for (const Event& event : events) {
    if (const auto* start = std::get_if<CollisionStarted>(&event))
      visit(start->pair, true);
    if (const auto* end = std::get_if<CollisionEnded>(&event))
      visit(end->pair, false);
  }
}

}  // namespace

void TouchLog::Add(std::span<const Event> events, uint64_t tick) {
  ForEachChange(events, [&](const ColliderPair& pair, bool started) {
    for (const BodyId body : {pair.body_a, pair.body_b}) {
      changes_[body].push_back({tick, pair, started});
      ages_.emplace_back(tick, body);
    }
  });
}

void TouchLog::ForgetUpTo(uint64_t tick) {
  for (; !ages_.empty() && ages_.front().first <= tick; ages_.pop_front()) {
    const auto entry = changes_.find(ages_.front().second);
    if (entry == changes_.end()) continue;
    std::vector<Change>& list = entry->second;
    // Halves at a time, since a floor's list is long.
    if (list[list.size() / 2].tick > tick) continue;
    std::erase_if(list,
                  [&](const Change& change) { return change.tick <= tick; });
    if (list.empty()) changes_.erase(entry);
  }
}

// A pair touched at `tick` if its first change after that is an end, or if it
// has had none and touches now.
void TouchLog::Rewind(BodyId body, double tick, std::span<const Event> pending,
                      std::vector<Touch>& touches) const {
  absl::flat_hash_set<std::pair<ColliderId, ColliderId>> decided;
  std::vector<Touch> past;
  const auto take = [&](const ColliderPair& pair, bool started) {
    if ((pair.body_a == body || pair.body_b == body) &&
        decided.emplace(pair.collider_a, pair.collider_b).second && !started)
      past.push_back({pair});
  };
  if (const auto entry = changes_.find(body); entry != changes_.end()) {
    for (const Change& change : entry->second) {
      if (static_cast<double>(change.tick) > tick)
        take(change.pair, change.started);
    }
  }
  ForEachChange(pending, take);
  for (const Touch& touch : touches) take(touch.pair, false);
  touches = std::move(past);
}

}  // namespace physd::internal
