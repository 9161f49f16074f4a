#include "embedded/local_world.h"

#include <algorithm>

#include "server/base/errors.h"
#include "server/frames/frame_encoder.h"
#include "server/frames/touch_diff.h"
#include "server/sim/describe.h"

namespace physd::embedded {

void DescribeSimulation(const server::Simulation& simulation,
                        v1::World& message) {
  message.set_tick(simulation.world().tick());
  message.set_paused(true);
  server::DescribeCounts(simulation.world(), &message);
  server::Describe(simulation.world(), message.mutable_settings());
  *message.mutable_profile() = simulation.profile();
}

void LocalWorld::Describe(v1::World& message) const {
  message.set_name(name_);
  message.set_epoch(epoch_);
  message.set_sequence(sequence_);
  message.set_subscriber_count(static_cast<int>(subscribers_.size()));
  for (const auto& [name, save] : saves_.all()) message.add_saves(name);
  DescribeSimulation(simulation_, message);
}

absl::StatusOr<const server::Simulation*> LocalWorld::StateAt(
    const std::string& save) {
  if (!save.empty()) return saves_.Find(save);
  PublishEdits();
  return &simulation_;
}

server::Changes LocalWorld::Publish() {
  // A subscriber that does not call must not hold memory without end.
  constexpr size_t kMostOwed = 1'000'000;
  server::Changes changes = simulation_.model().TakeChanges();
  if (changes.empty()) return changes;
  changes.NoteSleepers(simulation_.world());
  ++sequence_;
  for (auto& [id, subscriber] : subscribers_) {
    if (subscriber.owed.size() > kMostOwed)
      subscriber = {v1::WHOLE_REASON_LAGGED};
    if (subscriber.whole == v1::WHOLE_REASON_UNSPECIFIED)
      subscriber.owed.Merge(changes);
  }
  return changes;
}

void LocalWorld::PublishEdits() {
  const server::Changes changes = Publish();
  edit_events_.insert(edit_events_.end(), changes.events.begin(),
                      changes.events.end());
}

absl::Status LocalWorld::Step(int ticks, server::Changes& changes) {
  PHYSD_RETURN_IF_ERROR(server::CheckCalledTicks(ticks));
  PublishEdits();
  changes.events = std::exchange(edit_events_, {});
  for (int i = 0; i < ticks; ++i) {
    if (const absl::Status status = simulation_.Step(nullptr).status();
        !status.ok()) {
      edit_events_ = std::move(changes.events);
      return status;
    }
    changes.Merge(Publish());
  }
  return absl::OkStatus();
}

void LocalWorld::WriteFrame(const server::Changes& changes, bool velocities,
                            v1::Frame& frame) const {
  frame.set_world(name_);
  frame.set_epoch(epoch_);
  frame.set_sequence(sequence_);
  frame.set_tick(simulation_.world().tick());
  frame.set_paused(true);
  server::WriteChanges(simulation_.model(), nullptr, changes, {velocities},
                       &frame);
}

// As in the daemon, the next step's events lead from the old world's pairs to
// the new one's.
void LocalWorld::Restore(const server::Simulation& source, uint64_t epoch) {
  PublishEdits();
  const std::vector<ColliderPair> touching =
      simulation_.world().TouchingPairs();
  const v1::Profile profile = simulation_.profile();
  simulation_ = source;
  simulation_.set_profile(profile);
  server::AddTouchChanges(touching, simulation_.world(), edit_events_);
  epoch_ = epoch;
  ++sequence_;
  for (auto& [id, subscriber] : subscribers_)
    subscriber = {v1::WHOLE_REASON_RESTORED};
}

std::optional<v1::Frame> LocalWorld::NextFrame(uint64_t subscription,
                                               bool velocities) {
  PublishEdits();
  const auto [whole, owed] =
      std::exchange(subscribers_[subscription], {v1::WHOLE_REASON_UNSPECIFIED});
  if (whole == v1::WHOLE_REASON_UNSPECIFIED && owed.empty())
    return std::nullopt;
  v1::Frame frame;
  frame.set_subscription(subscription);
  frame.set_whole(whole);
  WriteFrame(owed, velocities, frame);
  if (whole == v1::WHOLE_REASON_UNSPECIFIED) return frame;
  std::string bytes;
  server::AppendWholeWorld(simulation_.model(), nullptr, bytes);
  frame.MergeFromString(bytes);
  return frame;
}

}  // namespace physd::embedded
