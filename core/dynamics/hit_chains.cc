#include "core/dynamics/hit_chains.h"

#include <algorithm>
#include <cmath>

#include "core/base/tolerances.h"
#include "core/state/manifold_bins.h"

namespace physd::internal {

namespace {

// A cluster ends at this many bodies, and after this many hits for each pair.
constexpr size_t kMostClusterBodies = 64;
constexpr size_t kMostHitsOfPair = 4;
// The hits of one moment are solved in rounds, until a round changes their
// impulses by less than this share of what the first did.
constexpr int kMostRounds = 24;
constexpr float kResidualShare = 1e-4F;

}  // namespace

// Returns kNone for a body that cannot join the cluster at hand.
uint32_t HitChains::MemberOf(uint32_t index) {
  if (const auto found = member_of_body_.find(index);
      found != member_of_body_.end())
    return found->second >= first_member_ ? found->second : kNone;
  if (members_.size() - first_member_ == kMostClusterBodies) return kNone;
  const Body& body = state_->bodies[index];
  members_.push_back(
      {index, InverseMass::Of(body), {body.linear, body.angular}});
  return member_of_body_[index] = members_.size() - 1;
}

// Each pair is added by the earlier of its members.
void HitChains::AddPairs(uint32_t member) {
  const uint32_t body = members_[member].body;
  for (const uint32_t collider : state_->bodies[body].colliders) {
    for (const uint32_t index : state_->colliders[collider].contacts) {
      Contact& contact = state_->contacts[index];
      for (Manifold& manifold : contact.manifolds) {
        if (!PassesHitsOn(manifold) || manifold.IsGhost()) continue;
        const uint32_t other = MemberOf(contact.body_a + contact.body_b - body);
        if (other == kNone || other < member) continue;
        const bool is_a = contact.body_a == body;
        pairs_.push_back(
            {&manifold, is_a ? member : other, is_a ? other : member,
             manifold.LeastSeparation() + dot(manifold.slip, manifold.normal)});
      }
    }
  }
}

// Of b relative to a.
Vec3 HitChains::VelocityOf(const Pair& pair) const {
  const Velocity& a = members_[pair.a].velocity;
  const Velocity& b = members_[pair.b].velocity;
  return b.linear + cross(b.angular, pair.manifold->arm_b) - a.linear -
         cross(a.angular, pair.manifold->arm_a);
}

// A body whose velocity changes by dv at the time t ends where it would have,
// had it had the new one all along and started dv t farther back.
void HitChains::Push(const Pair& pair, Vec3 impulse, float time) {
  const auto push = [&](Member& member, Vec3 arm, Vec3 own) {
    const Vec3 change = member.inverse.linear * own;
    member.velocity.linear += change;
    member.velocity.angular += member.inverse.Turn(cross(arm, own));
    member.shift -= change * time;
  };
  push(members_[pair.a], pair.manifold->arm_a,
       -impulse * pair.manifold->response_a());
  push(members_[pair.b], pair.manifold->arm_b,
       impulse * pair.manifold->response_b());
}

float HitChains::MassAlong(const Pair& pair, Vec3 direction) const {
  const Manifold& manifold = *pair.manifold;
  const float inverse = manifold.response_a() * members_[pair.a].inverse.At(
                                                    manifold.arm_a, direction) +
                        manifold.response_b() * members_[pair.b].inverse.At(
                                                    manifold.arm_b, direction);
  return inverse > 0 ? 1 / inverse : 0;
}

// Newton's restitution. Returns how much it changed the impulse.
float HitChains::Rebound(Hit& hit, float time) {
  const Pair& pair = *hit.pair;
  const Manifold& manifold = *pair.manifold;
  const float lacking =
      ClosingSpeed(pair) + manifold.restitution * hit.approach_speed;
  const float change =
      std::max(lacking * MassAlong(pair, manifold.normal), -hit.impulse);
  hit.impulse += change;
  Push(pair, Vec3(manifold.normal) * change, time);
  return std::abs(change);
}

// Coulomb's friction against the slide that is left. Returns how much it
// changed the impulse of friction.
float HitChains::Rub(Hit& hit, float time) {
  const Pair& pair = *hit.pair;
  const Vec3 slide = Across(VelocityOf(pair), pair.manifold->normal);
  const Vec3 wanted =
      hit.friction - slide * MassAlong(pair, NormalizeOr(slide, Vec3(0)));
  const float most = pair.manifold->friction * hit.impulse;
  const Vec3 change =
      NormalizeOr(wanted, Vec3(0)) * std::min(length(wanted), most) -
      hit.friction;
  hit.friction += change;
  Push(pair, change, time);
  return length(change);
}

void HitChains::SolveHits(float time) {
  for (const auto solve : {&HitChains::Rebound, &HitChains::Rub}) {
    float first = 0;
    for (int round = 0; round < kMostRounds; ++round) {
      float change = 0;
      for (Hit& hit : hits_) change += (this->*solve)(hit, time);
      if (round == 0) first = change;
      if (change <= kResidualShare * first) break;
    }
  }
  for (const Hit& hit : hits_) {
    hit.pair->impulse += hit.impulse;
    hit.pair->approach_speed =
        std::max(hit.pair->approach_speed, hit.approach_speed);
  }
}

float HitChains::TimeToNextHit() const {
  float soonest = kHuge;
  for (const Pair& pair : pairs_) {
    const float speed = ClosingSpeed(pair);
    if (speed > state_->tuning.restitution_threshold)
      soonest = std::min(soonest, std::max(0.0F, pair.gap) / speed);
  }
  return soonest;
}

void HitChains::PlayOut() {
  const Tuning& tuning = state_->tuning;
  float time = 0;
  for (size_t count = 0; count < kMostHitsOfPair * pairs_.size();
       count += std::max<size_t>(hits_.size(), 1)) {
    const float wait = TimeToNextHit();
    time += wait;
    if (!(time < tuning.step_seconds)) return;
    hits_.clear();
    for (Pair& pair : pairs_) {
      const float speed = ClosingSpeed(pair);
      pair.gap -= speed * wait;
      if (speed > tuning.restitution_threshold && pair.gap < tuning.near_gap)
        hits_.push_back({&pair, speed});
    }
    SolveHits(time);
  }
}

// One hit alone is left to the solver, which knows about gravity and every
// point.
void HitChains::Run(State& state, std::span<const uint32_t> hits) {
  state_ = &state;
  head_starts_.clear();
  struck_.clear();
  members_.clear();
  member_of_body_.clear();
  for (const uint32_t hit : hits) {
    first_member_ = members_.size();
    pairs_.clear();
    if (MemberOf(state.contacts[hit].body_a) == kNone) continue;
    for (uint32_t member = first_member_; member < members_.size(); ++member)
      AddPairs(member);
    PlayOut();
    std::erase_if(pairs_, [](const Pair& pair) { return pair.impulse == 0; });
    const auto cluster = std::span(members_).subspan(first_member_);
    if (pairs_.size() < 2 ||
        std::ranges::any_of(cluster, [](const Member& member) {
          return member.velocity.HasOverflowed();
        }))
      continue;
    struck_.insert(struck_.end(), pairs_.begin(), pairs_.end());
    for (const Member& member : cluster) {
      const Body& body = state.bodies[member.body];
      head_starts_.push_back({body.slot,
                              member.shift,
                              {member.velocity.linear - body.linear,
                               member.velocity.angular - body.angular}});
    }
  }
}

void HitChains::Report(std::vector<uint32_t>& contacts) const {
  for (const Pair& pair : struck_) {
    Manifold& manifold = *pair.manifold;
    manifold.total_impulse += pair.impulse;
    manifold.approach_speed =
        std::max(manifold.approach_speed, pair.approach_speed);
    manifold.touching = true;
    contacts.push_back(manifold.contact);
  }
}

}  // namespace physd::internal
