#include "embedded/prediction/event_matcher.h"

#include <algorithm>
#include <utility>

namespace physd::embedded {
namespace {

// The rest are news for the game server, or only bring a mirror's pairs up to
// date.
bool IsForPlayers(const v1::Event& event) {
  return !event.synthetic() && !event.has_batch_finished() &&
         !event.has_deep_overlap();
}

}  // namespace

EventMatcher::Key EventMatcher::KeyOf(const v1::Event& event) {
  const auto of_pair = [&](const auto& pair) {
    return Key(event.kind_case(), pair.collider_a(), pair.collider_b());
  };
  const auto of_ids = [&](uint64_t first, uint64_t second = 0) {
    return Key(event.kind_case(), first, second);
  };
  switch (event.kind_case()) {
    case v1::Event::kCollisionStarted:
      return of_pair(event.collision_started());
    case v1::Event::kCollisionEnded:
      return of_pair(event.collision_ended());
    case v1::Event::kImpact:
      return of_pair(event.impact());
    case v1::Event::kJointBroken:
      return of_ids(event.joint_broken().joint());
    case v1::Event::kBodyDisabled:
      return of_ids(event.body_disabled().body());
    case v1::Event::kBodyRemoved:
      return of_ids(event.body_removed().body());
    case v1::Event::kBodyLost:
      return of_ids(event.body_lost().body());
    case v1::Event::kCharacterCrushed:
      return of_ids(event.character_crushed().body());
    case v1::Event::kCharacterHit:
      return of_ids(event.character_hit().body(),
                    event.character_hit().contact().collider());
    default:
      return of_ids(0);
  }
}

EventMatcher::OpenEvents::iterator EventMatcher::FindNearest(
    const v1::Event& event, bool in_replay) {
  auto nearest = open_.end();
  uint64_t least = tolerance_ + 1;
  for (auto [entry, end] = open_.equal_range(KeyOf(event)); entry != end;
       ++entry) {
    const Open& open = entry->second;
    const uint64_t apart =
        std::max(open.tick, event.tick()) - std::min(open.tick, event.tick());
    if (apart >= least || (in_replay && open.in_this_replay)) continue;
    least = apart;
    nearest = entry;
  }
  return nearest;
}

void EventMatcher::BeginReplay() {
  for (auto& [key, open] : open_) open.in_this_replay = false;
}

void EventMatcher::Predict(const v1::Event& event) {
  if (!IsForPlayers(event)) return;
  if (const auto match = FindNearest(event, /*in_replay=*/true);
      match != open_.end()) {
    match->second.tick = event.tick();
    match->second.in_this_replay = true;
    return;
  }
  open_.emplace(KeyOf(event), Open{++last_id_, event, event.tick()});
  Report(last_id_, v1::EVENT_OUTCOME_PREDICTED, /*first=*/true, event);
}

void EventMatcher::Confirm(const v1::Event& event) {
  // A hidden page goes on receiving, and does not draw. It has no use for what
  // it missed.
  constexpr int kMostReports = 10'000;
  if (!IsForPlayers(event)) return;
  if (const auto match = FindNearest(event, /*in_replay=*/false);
      match != open_.end()) {
    Report(open_.extract(match).mapped().id, v1::EVENT_OUTCOME_CONFIRMED,
           /*first=*/false, event);
  } else if (reports_.size() < kMostReports) {
    Report(++last_id_, v1::EVENT_OUTCOME_CONFIRMED, /*first=*/true, event);
  }
}

void EventMatcher::Expire(uint64_t tick) {
  std::erase_if(open_, [&](const auto& entry) {
    const Open& open = entry.second;
    if (open.tick + tolerance_ >= tick) return false;
    Report(open.id, v1::EVENT_OUTCOME_WITHDRAWN, /*first=*/false, open.event);
    return true;
  });
}

void EventMatcher::Report(uint64_t id, v1::EventOutcome outcome, bool first,
                          const v1::Event& event) {
  v1::PlayerEvent& report = *reports_.Add();
  report.set_id(id);
  report.set_outcome(outcome);
  report.set_first(first);
  *report.mutable_event() = event;
}

void EventMatcher::MoveTo(
    google::protobuf::RepeatedPtrField<v1::PlayerEvent>& events) {
  events = std::exchange(reports_, {});
}

}  // namespace physd::embedded
