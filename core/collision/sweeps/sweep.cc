#include "core/collision/sweeps/sweep.h"

#include <algorithm>
#include <cmath>

#include "core/collision/contact_rules.h"
#include "core/math/rotation.h"
#include "core/state/impact.h"
#include "core/state/waking.h"

namespace physd::internal {

namespace {

// How often a body that moves with one thing may be handed on to another.
constexpr int kMostCarriers = 2;

// One body's part in an impact.
struct ImpactBody {
  Vec3 SurfaceVelocity() const {
    return velocity.linear + cross(velocity.angular, arm) + surface_velocity;
  }
  void Apply(Vec3 impulse) {
    velocity.linear += inverse.linear * impulse;
    velocity.angular += inverse.Turn(cross(arm, impulse));
  }
  void Store() const {
    body.linear = velocity.linear;
    body.angular = velocity.angular;
  }

  Body& body;
  Velocity velocity;
  Vec3 arm;
  Vec3 surface_velocity;
  InverseMass inverse;
};

ImpactBody ImpactBodyOf(State& state, uint32_t collider,
                        const Placement& placement, const SweepHit& hit,
                        const Body& opponent) {
  const Collider& record = state.colliders[collider];
  Body& body = state.bodies[record.body];
  const Vec3 belt =
      record.SurfaceVelocity(placement, *state.collider_definitions[collider]);
  return {
      body,
      {body.linear, body.angular},
      hit.point - placement.center,
      Across(belt, hit.normal),
      ResponseOf(body, opponent) == 0 ? InverseMass() : InverseMass::Of(body)};
}

// Returns nothing if the bodies are not closing, if neither can yield, or if a
// velocity would overflow.
std::optional<SweepImpact> Resolve(const State& state, const SweepHit& hit,
                                   ImpactBody&& own, ImpactBody&& other) {
  const auto velocity = [&] {
    return own.SurfaceVelocity() - other.SurfaceVelocity();
  };
  const auto response = [&](Vec3 direction) {
    return own.inverse.At(own.arm, direction) +
           other.inverse.At(other.arm, direction);
  };
  const auto apply = [&](Vec3 impulse) {
    own.Apply(impulse);
    other.Apply(-impulse);
  };
  const Material material =
      MaterialAt(state, hit.own_collider, hit.other_collider, hit.point);
  const float approach = -dot(velocity(), hit.normal);
  const float restitution =
      approach > state.tuning.restitution_threshold ? material.restitution : 0;
  const float impulse =
      ApplyImpact({hit.normal, approach, restitution, material.friction},
                  velocity, response, apply);
  if (impulse <= 0 || !std::isfinite(impulse) || own.velocity.HasOverflowed() ||
      other.velocity.HasOverflowed())
    return std::nullopt;
  own.Store();
  other.Store();
  return SweepImpact{hit, impulse, approach};
}

class BodySweep {
 public:
  BodySweep(State& state, const Paths& paths, uint32_t body,
            std::vector<SweepImpact>& impacts)
      : state_(state),
        paths_(paths),
        body_(state.bodies[body]),
        impacts_(impacts),
        query_{body,
               state.body_details[body].properties->swept_ccd.value_or(
                   SweptCcd{.include_dynamic = false}),
               paths.Of(state, body)[0]} {}

  // Returns no segments if the path was clear.
  Path Run(const BroadPhase& broad_phase) {
    Path path;
    while (carriers_ <= kMostCarriers && query_.segment.begin < 1) {
      const auto hit = FindFirstHit(state_, broad_phase, paths_, query_);
      if (!hit) break;
      path.push_back(query_.segment.Part(query_.segment.begin, hit->time));
      GoOnFrom(*hit);
    }
    if (!path.empty()) path.push_back(query_.segment);
    return path;
  }

 private:
  void GoOnFrom(const SweepHit& hit) {
    const Placement start = query_.segment.At(hit.time);
    const uint32_t index = state_.colliders[hit.other_collider].body;
    const Body& other = state_.bodies[index];
    const Path path = paths_.Of(state_, index);
    std::optional<SweepImpact> impact;
    if (carriers_ == 0 && query_.options.max_impacts-- > 0) {
      if (other.dynamic()) Wake(state_, index);
      impact =
          Resolve(state_, hit,
                  ImpactBodyOf(state_, hit.own_collider, start, hit, other),
                  ImpactBodyOf(state_, hit.other_collider,
                               PlacementOn(path, hit.time), hit, body_));
    }
    if (impact) {
      impacts_.push_back(*impact);
      const float seconds = (1 - hit.time) * state_.tuning.step_seconds;
      query_.segment = {hit.time, 1, start, body_.linear * seconds,
                        body_.angular * seconds};
    } else if (++carriers_ <= kMostCarriers) {
      query_.segment = Carried(body_, start, hit.time, other, path);
      query_.carrier = index;
    } else {
      query_.segment = {hit.time, 1, start};
    }
  }

  State& state_;
  const Paths& paths_;
  Body& body_;
  std::vector<SweepImpact>& impacts_;
  SweepQuery query_;
  int carriers_ = 0;
};

}  // namespace

bool WasThrownOffCourse(const Tuning& tuning, const Body& body,
                        const Delta& delta) {
  const Vec3 turn = 2.0F * VectorPart(delta.turn);
  const auto is_far = [&](Vec3 shift, Vec3 spin, float far) {
    return LengthSquared(shift) + LengthSquared(spin) * Square(body.reach) >
           Square(far);
  };
  return is_far(delta.shift, turn, body.inner_radius) &&
         is_far(delta.shift - body.linear * tuning.step_seconds -
                    body.acceleration * tuning.fall_per_acceleration,
                turn - 2.0F * VectorPart(RotationFromVector(
                                  body.angular * tuning.step_seconds)),
                tuning.least_margin);
}

bool Redirect(State& state, BroadPhase& broad_phase, Paths& paths,
              uint32_t body, Path path) {
  // It may have been carried by a body that has blown up.
  const Placement end = path.back().At(1);
  if (!(length(end.center) < 4 * kLargestCoordinate) ||
      !std::isfinite(end.rotation.w()))
    return false;
  Body& record = state.bodies[body];
  static_cast<Placement&>(record) = end;
  Bounds visited;
  for (const PathSegment& segment : path)
    visited.Add(Vec3(segment.start.center - record.center));
  broad_phase.Follow(state, record, visited, 0);
  paths.Replace(body, std::move(path));
  return true;
}

void Sweep(State& state, BroadPhase& broad_phase, Paths& paths, uint32_t body,
           std::vector<SweepImpact>& impacts) {
  const size_t first_impact = impacts.size();
  Path path = BodySweep(state, paths, body, impacts).Run(broad_phase);
  if (path.empty()) return;
  if (!Redirect(state, broad_phase, paths, body, std::move(path))) return;
  for (const SweepImpact& impact : std::span(impacts).subspan(first_impact)) {
    const Body& struck =
        state.bodies[state.colliders[impact.hit.other_collider].body];
    if (struck.dynamic())
      broad_phase.Follow(state, struck, {Vec3(0), Vec3(0)}, 0);
  }
}

}  // namespace physd::internal
