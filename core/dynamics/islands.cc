#include "core/dynamics/islands.h"

#include <algorithm>
#include <utility>

#include "core/base/union_find.h"
#include "core/dynamics/scalar_constraint.h"
#include "core/state/waking.h"

namespace physd::internal {

namespace {

// A search visits every awake constraint, so it is not made in every step.
constexpr double kSecondsBetweenSearches = 0.1;

// It is awake only because it is new or was edited, and halts after this step.
bool IsStillScenery(const Body& body) {
  return !body.dynamic() && !body.character && body.linear == Vec3(0) &&
         body.angular == Vec3(0);
}

}  // namespace

// An awake kinematic body is never ready, so it keeps its partners awake.
void IslandFinder::Link(uint32_t slot_a, uint32_t slot_b) {
  if (slot_a == 0 || slot_b == 0) return;
  const uint32_t root_a = FindRoot(parents_, slot_a);
  const uint32_t root_b = FindRoot(parents_, slot_b);
  parents_[std::max(root_a, root_b)] = std::min(root_a, root_b);
}

void IslandFinder::LinkAll(const State& state, const IslandLinks& links) {
  const auto slot_of = [&](uint32_t index) -> uint32_t {
    const auto ridden = state.bodies[index].dynamic()
                            ? links.carriers.end()
                            : links.carriers.find(index);
    const Body& body =
        state.bodies[ridden == links.carriers.end() ? index : ridden->second];
    return has_requests_ && IsStillScenery(body) ? 0 : body.slot;
  };
  const auto link = [&](uint32_t first, uint32_t second, bool restless) {
    Link(slot_of(first), slot_of(second));
    if (!restless) return;
    parents_[FindRoot(parents_, state.bodies[first].slot)] = 0;
    parents_[FindRoot(parents_, state.bodies[second].slot)] = 0;
  };
  for (const AwakeContact& awake : state.awake_contacts) {
    const Contact& contact = state.contacts[awake.contact];
    if (contact.manifolds.empty()) continue;
    link(contact.body_a, contact.body_b,
         contact.touching && (contact.flags & Manifold::kConveys));
  }
  for (const uint32_t index : state.awake_joints) {
    const Joint& joint = state.joints[index];
    if (joint.body_a != kNone) link(joint.body_a, joint.body_b, joint.driven);
  }
  for (const UserConstraint& user : state.constraints)
    link(user.body_a, user.body_b, false);
  for (const ScalarConstraint* scalar : links.scalars) {
    for (const uint32_t partner : scalar->partners)
      link(scalar->body, partner, false);
  }
}

void IslandFinder::PutToSleep(State& state) {
  island_of_root_.assign(parents_.size(), kNone);
  sleepers_.clear();
  for (uint32_t slot = 1; slot < parents_.size(); ++slot) {
    const uint32_t root = FindRoot(parents_, slot);
    if (root == 0) continue;
    uint32_t& island = island_of_root_[root];
    if (island == kNone) island = state.islands.Add();
    const uint32_t index = state.awake_bodies[slot];
    state.islands[island].push_back(index);
    state.bodies[index].island = island;
    sleepers_.push_back(index);
  }
  for (const uint32_t index : sleepers_) {
    Body& body = state.bodies[index];
    body.linear = body.angular = Vec3(0);
    ReleaseSlot(state, body);
    state.joints_changed |= !state.body_details[index].joints.empty();
  }
}

std::span<const uint32_t> IslandFinder::GrantRequests(
    State& state, const IslandLinks& links) {
  sleepers_.clear();
  granted_.clear();
  has_requests_ = !state.sleep_requests.empty();
  if (!has_requests_) return sleepers_;
  parents_.assign(state.awake_bodies.size(), 0);
  for (const uint32_t index : std::exchange(state.sleep_requests, {})) {
    const Body& body = state.bodies[index];
    if (body.sleep_speed > 0) parents_[body.slot] = body.slot;
  }
  LinkAll(state, links);
  for (uint32_t slot = 1; slot < parents_.size(); ++slot) {
    if (FindRoot(parents_, slot) == 0) continue;
    Body& body = state.bodies[state.awake_bodies[slot]];
    body.still_seconds = body.sleep_seconds;
    sleepers_.push_back(slot);
    granted_.push_back(state.awake_bodies[slot]);
  }
  return sleepers_;
}

void IslandFinder::Run(State& state, const IslandLinks& links, bool any_ready) {
  const double seconds = static_cast<double>(state.tick - last_search) /
                         state.settings.tick_rate_hz;
  const bool is_due =
      has_requests_ || last_search == 0 || seconds >= kSecondsBetweenSearches;
  if (!any_ready || !is_due) return;
  last_search = state.tick;
  parents_.resize(state.awake_bodies.size());
  for (uint32_t slot = 0; slot < parents_.size(); ++slot) {
    parents_[slot] =
        IsReadyToSleep(state.bodies[state.awake_bodies[slot]]) ? slot : 0;
  }
  LinkAll(state, links);
  PutToSleep(state);
  for (const uint32_t index : granted_) {
    if (!state.bodies[index].awake()) state.asleep_on_request.insert(index);
  }
}

}  // namespace physd::internal
