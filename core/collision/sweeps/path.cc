#include "core/collision/sweeps/path.h"

#include <algorithm>

#include "core/math/rotation.h"

namespace physd::internal {

Placement PathSegment::At(float time) const {
  if (time == begin) return start;
  const float share = (time - begin) / (end - begin);
  return {turn == Vec3(0)
              ? start.rotation
              : normalize(RotationFromVector(turn * share) * start.rotation),
          start.center + DVec3(travel * share)};
}

PathSegment PathSegment::Part(float from, float to) const {
  const float share = to > from ? (to - from) / (end - begin) : 0;
  return {from, to, At(from), travel * share, turn * share};
}

Placement PlacementOn(const Path& path, float time) {
  return std::ranges::find_if(
             path,
             [&](const PathSegment& segment) { return time <= segment.end; })
      ->At(time);
}

PathSegment Carried(const Body& body, const Placement& start, float time,
                    const Body& carrier, const Path& path) {
  const Placement from = PlacementOn(path, time);
  const Placement to = PlacementOn(path, 1);
  PathSegment segment = {time, 1, start, to.center - from.center};
  if (!carrier.dynamic() || carrier.extent > body.extent) {
    const Quat turn = to.rotation * conjugate(from.rotation);
    segment.travel += Displacement(turn, start.center - from.center);
    segment.turn = ShortestTurn(turn) * body.free_angular();
  }
  segment.travel *= body.free_linear();
  return segment;
}

Path Paths::Of(const State& state, uint32_t body) const {
  const Body& record = state.bodies[body];
  if (const auto bent = bent_.find(body); bent != bent_.end())
    return bent->second;
  if (record.last_step != state.tick) return {{.start = record}};
  const Delta& delta = deltas_[record.slot];
  // Write-back has left such a body where it was.
  if (!delta.IsFinite()) return {{.start = record}};
  // A rotation cannot count whole turns, but the spin can.
  const Vec3 spun = record.angular * state.tuning.step_seconds;
  const bool whirls =
      LengthSquared(spun) > Square(1.9 * kPi) &&
      std::abs(dot(RotationFromVector(spun), delta.turn)) > 0.99F;
  return {{.start = {conjugate(delta.turn) * record.rotation,
                     record.center - DVec3(delta.shift)},
           .travel = delta.shift,
           .turn = whirls ? spun : VectorFromRotation(delta.turn)}};
}

PairSegment::PairSegment(const Collider& first, const PathSegment& of_a,
                         const Collider& second, const PathSegment& of_b)
    : begin(of_b.begin),
      end(of_b.end),
      origin(of_b.start.center),
      a(first.Place(of_a.start, origin)),
      b(second.Place(of_b.start, origin)),
      motion{{.pivot = of_a.turn == Vec3(0) ? Vec3(0)
                                            : Vec3(of_a.start.center - origin),
              .travel = of_a.travel,
              .turn = of_a.turn},
             {.travel = of_b.travel, .turn = of_b.turn},
             second.reach} {}

DVec3 PairSegment::WorldPoint(float time, Vec3 point) const {
  return origin + DVec3(WorldDirection(time, point - motion.a.pivot) +
                        motion.a.pivot + motion.a.ShiftAt(time));
}

}  // namespace physd::internal
