// Passes a hit along bouncy bodies that touch, as in Newton's cradle.
//
// The solver would stop them all as one lump, and the lump has lost energy that
// no bounce gives back. Real balls meet two at a time. So before the solver,
// the hits of such a cluster are played out in order of time, along straight
// paths. Each body then starts the step with its last velocity, from the place
// that brings it to the right end. Other contacts and joints are left to the
// solver.
//
// Hits that fall at one moment, as when a ball strikes two others squarely, are
// solved together, so that no order spoils their symmetry. This follows Smith,
// Kaufman, Vouga, Tamstorf and Grinspun, "Reflections on Simultaneous Impact".
#ifndef PHYSD_CORE_DYNAMICS_HIT_CHAINS_H_
#define PHYSD_CORE_DYNAMICS_HIT_CHAINS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/state/motion.h"
#include "core/state/state.h"

namespace physd::internal {

// What a body's hits do to the start of its step.
struct HeadStart {
  uint32_t slot = 0;
  Vec3 shift{0};
  Velocity change;
};

class HitChains {
 public:
  // `hits` are the contacts, in order, at which a bouncy pair is about to meet.
  void Run(State& state, std::span<const uint32_t> hits);

  std::span<const HeadStart> head_starts() const { return head_starts_; }
  // After the solver, adds the hits to their manifolds, and their contacts to
  // the list.
  void Report(std::vector<uint32_t>& contacts) const;

 private:
  struct Member {
    uint32_t body;
    InverseMass inverse;
    Velocity velocity;
    Vec3 shift{0};
  };
  struct Pair {
    Manifold* manifold;
    uint32_t a;
    uint32_t b;
    float gap;
    // Of its hits so far.
    float impulse = 0;
    float approach_speed = 0;
  };
  // A pair that is being struck, and its impulses so far.
  struct Hit {
    Pair* pair;
    float approach_speed;
    float impulse = 0;
    Vec3 friction{0};
  };

  uint32_t MemberOf(uint32_t body);
  void AddPairs(uint32_t member);
  Vec3 VelocityOf(const Pair& pair) const;
  float ClosingSpeed(const Pair& pair) const {
    return -dot(VelocityOf(pair), pair.manifold->normal);
  }
  void Push(const Pair& pair, Vec3 impulse, float time);
  float MassAlong(const Pair& pair, Vec3 direction) const;
  float Rebound(Hit& hit, float time);
  float Rub(Hit& hit, float time);
  void SolveHits(float time);
  float TimeToNextHit() const;
  void PlayOut();

  State* state_ = nullptr;
  // By body, for all the clusters of a step.
  absl::flat_hash_map<uint32_t, uint32_t> member_of_body_;
  std::vector<Member> members_;
  // Of the cluster at hand.
  uint32_t first_member_ = 0;
  std::vector<Pair> pairs_;
  // Of the moment at hand.
  std::vector<Hit> hits_;

  std::vector<HeadStart> head_starts_;
  std::vector<Pair> struck_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_HIT_CHAINS_H_
