#include "server/frames/content_filter.h"

#include <variant>
#include <vector>

#include "server/base/errors.h"

namespace physd::server {
namespace {

struct KindOfEvent {
  using Kind = v1::EventKind;

  Kind operator()(const Event& event) const { return std::visit(*this, event); }
  Kind operator()(const BatchOutcome& /*event*/) const {
    return v1::EVENT_KIND_BATCH_FINISHED;
  }
  Kind operator()(const PairLeft& /*event*/) const {
    return v1::EVENT_KIND_COLLISION;
  }
  Kind operator()(const CollisionStarted& /*event*/) const {
    return v1::EVENT_KIND_COLLISION;
  }
  Kind operator()(const CollisionEnded& /*event*/) const {
    return v1::EVENT_KIND_COLLISION;
  }
  Kind operator()(const Impact& /*event*/) const {
    return v1::EVENT_KIND_IMPACT;
  }
  Kind operator()(const JointBroken& /*event*/) const {
    return v1::EVENT_KIND_JOINT_BROKEN;
  }
  Kind operator()(const DeepOverlap& /*event*/) const {
    return v1::EVENT_KIND_DEEP_OVERLAP;
  }
  Kind operator()(const BodyDisabled& /*event*/) const {
    return v1::EVENT_KIND_BODY_DISABLED;
  }
  Kind operator()(const BodyRemoved& /*event*/) const {
    return v1::EVENT_KIND_BODY_REMOVED;
  }
  Kind operator()(const BodyLost& /*event*/) const {
    return v1::EVENT_KIND_BODY_LOST;
  }
  Kind operator()(const CharacterCrushed& /*event*/) const {
    return v1::EVENT_KIND_CHARACTER_CRUSHED;
  }
  Kind operator()(const CharacterHit& /*event*/) const {
    return v1::EVENT_KIND_CHARACTER_HIT;
  }
};

static_assert(v1::EventKind_MAX < 64);

}  // namespace

absl::Status CheckEventFilter(const v1::EventFilter& filter) {
  for (int i = 0; i < filter.kinds_size(); ++i) {
    if (filter.kinds(i) == v1::EVENT_KIND_UNSPECIFIED ||
        !v1::EventKind_IsValid(filter.kinds(i)))
      return InField("kinds", i,
                     absl::InvalidArgumentError(absl::StrCat(
                         "has the unknown value ", filter.kinds(i))));
  }
  return absl::OkStatus();
}

ContentFilter::ContentFilter(const v1::WatchWorldsRequest& options)
    : poses_(!options.omit_poses()),
      states_(!options.omit_states()),
      kinds_(options.has_events() ? 0 : kAllKinds) {
  for (const int kind : options.events().kinds()) kinds_ |= uint64_t{1} << kind;
  // What became of a batch is the game server's business, and may name hidden
  // bodies.
  if (options.has_for_player())
    kinds_ &= ~(uint64_t{1} << v1::EVENT_KIND_BATCH_FINISHED);
}

// With no poses, it is the body itself that shows a teleport.
Changes ContentFilter::Apply(Changes changes) const {
  if (!poses_) {
    changes.stepped = false;
    changes.moved.clear();
    changes.bodies.Merge(changes.teleported);
  }
  if (!states_) changes.component_states.clear();
  std::erase_if(changes.events, [&](const TimedEvent& event) {
    return !Passes(std::visit(KindOfEvent(), event.what));
  });
  return changes;
}

}  // namespace physd::server
