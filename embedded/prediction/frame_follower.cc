#include "embedded/prediction/frame_follower.h"

#include <vector>

#include "server/base/errors.h"
#include "server/codec/settings.h"

namespace physd::embedded {
namespace {

constexpr double kDefaultRadius = 10;

template <typename Message>
std::pair<ColliderId, ColliderId> CollidersIn(const Message& pair) {
  return {ColliderId{pair.collider_a()}, ColliderId{pair.collider_b()}};
}

absl::Status ParseFrame(const v1::PlayerUpdate& update, v1::Frame& frame) {
  return frame.ParseFromString(update.frame())
             ? absl::OkStatus()
             : server::InvalidField("frame", "is damaged");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Follower>> FrameFollower::Start(
    const v1::PlayerUpdate& update, const v1::CreatePredictorRequest& options,
    const server::Context& context) {
  if (options.body() == 0)
    return absl::FailedPreconditionError(
        "it has an interest, so the predictor needs the player's `body`");
  v1::Frame frame;
  WorldSettings settings;
  PHYSD_RETURN_IF_ERROR(ParseFrame(update, frame));
  PHYSD_RETURN_IF_ERROR(server::ReadInto(frame.settings(), settings));
  absl::StatusOr<World> world =
      World::Create(settings, FrameWorld::ProgressAt(frame.tick()));
  if (!world.ok()) return world.status();
  const double radius = options.has_radius()
                            ? options.radius()
                            : kDefaultRadius * settings.length_unit;
  auto follower = std::make_unique<FrameFollower>(FrameWorld(
      *std::move(world), context.ForStored(), BodyId{options.body()}, radius));
  PHYSD_RETURN_IF_ERROR(follower->Apply(frame));
  return follower;
}

absl::Status FrameFollower::Apply(const v1::Frame& frame) {
  tick_ = frame.tick();
  for (const v1::Event& event : frame.events()) {
    if (event.has_collision_started())
      touching_.insert(CollidersIn(event.collision_started()));
    if (event.has_collision_ended())
      touching_.erase(CollidersIn(event.collision_ended()));
  }
  for (const v1::Contact& contact : frame.contacts())
    touching_.insert(CollidersIn(contact));
  return world_.Apply(frame);
}

absl::Status FrameFollower::Follow(const v1::PlayerUpdate& update,
                                   uint64_t /*known*/, News& news) {
  v1::Frame frame;
  PHYSD_RETURN_IF_ERROR(ParseFrame(update, frame));
  PHYSD_RETURN_IF_ERROR(Apply(frame));
  news.events.insert(news.events.end(), frame.events().begin(),
                     frame.events().end());
  news.receipts.insert(news.receipts.end(), update.receipts().begin(),
                       update.receipts().end());
  news.structure_changed |= !frame.colliders().empty() ||
                            !frame.removed_colliders().empty() ||
                            !frame.height_field_edits().empty();
  for (const uint64_t id : frame.teleported_bodies()) {
    const BodyProperties* body =
        simulation().world().FindProperties(BodyId{id});
    news.structure_changed |=
        body != nullptr && body->type == BodyType::kStatic;
    news.teleported.insert(BodyId{id});
  }
  return absl::OkStatus();
}

// Pairs that touch already must not start again in the copy's first step.
void FrameFollower::Rewind(server::Simulation& copy) const {
  copy = simulation();
  std::vector<Pair> pairs;
  for (const auto& [a, b] : touching_) {
    if (copy.world().Contains(a) && copy.world().Contains(b))
      pairs.emplace_back(a, b);
  }
  // If a frame's pairs make no sense, the worst is an event that is later
  // withdrawn.
  copy.model().RestoreTouches(pairs).IgnoreError();
}

}  // namespace physd::embedded
