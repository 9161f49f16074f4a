#ifndef PHYSD_EMBEDDED_PREDICTION_TIMELINE_H_
#define PHYSD_EMBEDDED_PREDICTION_TIMELINE_H_

#include <cstdint>
#include <optional>

#include "embedded/pose_table.h"
#include "embedded/prediction/event_matcher.h"
#include "embedded/prediction/follower.h"
#include "embedded/prediction/own_inputs.h"

namespace physd::embedded {

// The predicted future of a confirmed world: a copy of it, stepped with the
// player's own inputs and with guesses at the others'.
class Timeline {
 public:
  // All three must outlive it.
  Timeline(const Follower& confirmed, const OwnInputs& inputs,
           EventMatcher& events)
      : confirmed_(confirmed),
        inputs_(inputs),
        events_(events),
        present_(confirmed.simulation()),
        preview_(present_) {
    Rewind();
  }

  uint64_t tick() const { return tick_; }
  server::Simulation& simulation() { return present_; }

  // Goes back to the confirmed tick.
  void Rewind();
  void StepTo(uint64_t tick);
  // Takes one more step on a copy, with an input that is not final. Its events
  // do not count. Returns the bodies that were teleported.
  server::IdSet<BodyId> Preview(const server::Commands& input,
                                PoseTable& poses);

 private:
  // Takes step `tick_ + 1`.
  server::Changes Step(server::Simulation& simulation,
                       const server::Commands& more) const;
  bool IsPredicted(const server::TimedEvent& event) const;

  const Follower& confirmed_;
  const OwnInputs& inputs_;
  EventMatcher& events_;
  server::Simulation present_;
  server::Simulation preview_;
  uint64_t tick_ = 0;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_TIMELINE_H_
