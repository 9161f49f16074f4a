#ifndef PHYSD_EMBEDDED_PREDICTION_EVENT_MATCHER_H_
#define PHYSD_EMBEDDED_PREDICTION_EVENT_MATCHER_H_

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "physd/v1/prediction.pb.h"

namespace physd::embedded {

// Every replay makes the same events again, perhaps a tick sooner or later, and
// the daemon then confirms them once more. This matches them up, so that a
// player sees each once.
class EventMatcher {
 public:
  // Two events are the same if they are of one kind and pair, and this many
  // ticks apart at most.
  void set_tolerance(uint64_t ticks) { tolerance_ = ticks; }

  // The events that follow may repeat those that were predicted before.
  void BeginReplay();
  void Predict(const v1::Event& event);
  void Confirm(const v1::Event& event);
  // Withdraws those that can no longer happen, now that this tick is confirmed.
  void Expire(uint64_t tick);

  void MoveTo(google::protobuf::RepeatedPtrField<v1::PlayerEvent>& events);

 private:
  // Its kind, and the ids of what it is about.
  using Key = std::tuple<int, uint64_t, uint64_t>;

  struct Open {
    uint64_t id = 0;
    v1::Event event;
    // Where the latest replay that had it put it.
    uint64_t tick = 0;
    bool in_this_replay = true;
  };
  using OpenEvents = std::multimap<Key, Open>;

  static Key KeyOf(const v1::Event& event);
  OpenEvents::iterator FindNearest(const v1::Event& event, bool in_replay);
  void Report(uint64_t id, v1::EventOutcome outcome, bool first,
              const v1::Event& event);

  uint64_t tolerance_ = 0;
  uint64_t last_id_ = 0;
  // Predicted, and neither confirmed nor withdrawn.
  OpenEvents open_;
  google::protobuf::RepeatedPtrField<v1::PlayerEvent> reports_;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_EVENT_MATCHER_H_
