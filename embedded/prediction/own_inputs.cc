#include "embedded/prediction/own_inputs.h"

#include <algorithm>
#include <utility>

#include "embedded/prediction/held_inputs.h"

namespace physd::embedded {

void OwnInputs::Add(uint64_t tick, const server::Commands& commands,
                    double stamp) {
  pending_.push_back({tick, commands, stamp});
}

void OwnInputs::Acknowledge(const v1::InputReceipt& receipt,
                            PlayerClock& clock) {
  const auto own = std::ranges::find_if(pending_, [&](const Input& input) {
    return !input.due && input.tick == receipt.tick();
  });
  if (own == pending_.end()) return;
  clock.NoteReceipt(own->stamp, receipt.next_tick());
  own->due = std::max(receipt.tick(), receipt.next_tick());
  if (own->due > own->tick) ++late_count_;
}

void OwnInputs::AcknowledgeUpTo(uint64_t tick) {
  for (Input& input : pending_) {
    if (input.tick <= tick && !input.due) input.due = input.tick;
  }
}

// One that is overdue is taken as lost once a later one has arrived, or after a
// long wait.
void OwnInputs::DropConfirmed(uint64_t tick, bool exact, double rate_hz) {
  constexpr double kLongestWait = 2;
  uint64_t last_arrived = 0;
  for (const Input& input : pending_) {
    if (input.due) last_arrived = input.tick;
    if (input.due && *input.due <= tick && !input.commands.empty())
      applied_ = input;
  }
  std::erase_if(pending_, [&](const Input& input) {
    if (input.due) return exact || *input.due <= tick;
    return input.tick <= tick &&
           (input.tick < last_arrived ||
            static_cast<double>(tick - input.tick) > kLongestWait * rate_hz);
  });
}

void OwnInputs::ListFor(uint64_t tick, bool first,
                        server::Commands& commands) const {
  for (const Input& input : pending_) {
    const uint64_t due = input.due.value_or(input.tick);
    if (due == tick || (first && due < tick))
      commands.MergeFrom(input.commands);
  }
}

void OwnInputs::ListSteering(uint64_t tick, server::Commands& commands) const {
  if (applied_)
    HoldSteering(applied_->commands, tick + 1 - *applied_->due, commands);
}

}  // namespace physd::embedded
