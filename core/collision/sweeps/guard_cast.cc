#include "core/collision/sweeps/guard_cast.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/tolerances.h"
#include "core/collision/contact_rules.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

constexpr int kMostChords = 64;

// Distances from a surface to the ball's centre. The gap between the first two
// keeps a ball that has been stopped from being stopped again as it slides.
struct GuardLevels {
  // A ball that would come nearer than `trigger` is put back at `stop`.
  float stop;
  float trigger;
  // One that starts this deep was put there, and is left to the contacts.
  float inside;
};

// An open mesh has only a point of its surface. That may sink into a solid as
// any surface does, and the skin between meshes leaves it room.
GuardLevels LevelsFor(const Tuning& tuning, const ShapeData& own,
                      const ShapeData& other) {
  float radius = kGuardShare * own.inner.depth;
  if (radius > 0) return {radius, 0.5F * radius, 0};
  if (other.mesh) {
    radius = kGuardShare * std::min(kMeshSkin * tuning.length_unit,
                                    kMeshSkinShare * own.convex.inner_radius);
    return {radius, 0.5F * radius, 0};
  }
  const float depth =
      std::min(kLeastMargin * tuning.length_unit, other.convex.inner_radius);
  return {-0.25F * depth, -0.5F * depth, -depth};
}

// A straight piece of the ball's path, seen from the other collider as that
// lies at the piece's beginning.
struct Chord {
  float begin;
  float end;
  Placement other;
  DVec3 from;
  Vec3 move;
};

class BallCast {
 public:
  BallCast(const State& state, const Paths& paths, const PathSegment& segment,
           uint32_t own, std::optional<GuardHit>& first)
      : state_(state),
        paths_(paths),
        segment_(segment),
        own_(own),
        collider_(state.colliders[own]),
        arm_(GuardArm(collider_)),
        first_(first) {}

  SweptBounds BoundsFrom(const DVec3& origin) const {
    const Vec3 center = BallAt(segment_.begin) - origin;
    const float swing = std::min(2.0F, length(segment_.turn)) * length(arm_);
    const float radius = kGuardShare * collider_.shape->inner.depth;
    return {Bounds::Around(center,
                           kRoundingShare * abs(center) + Vec3(swing + radius)),
            segment_.travel};
  }

  void Against(uint32_t index) {
    const Collider& other = state_.colliders[index];
    if (other.sensor || !FiltersMatch(collider_.filter, other.filter)) return;
    other_ = index;
    levels_ = LevelsFor(state_.tuning, *collider_.shape, *other.shape);
    PathSegment carrier = paths_.Of(state_, other.body)[0];
    // A roller that only spins stays where it is.
    if (other.symmetry != Symmetry::kNone &&
        length(other.SurfaceTurn(
            carrier.turn, mat3_cast(carrier.start.rotation * other.rotation))) <
            kRestingTurn)
      carrier.turn = Vec3(0);
    if (IsOutOfReach(other, carrier)) return;
    const bool turns = length(arm_) * length(segment_.turn) >
                       kGuardChordAngle * std::abs(levels_.stop);
    const float angle =
        length(carrier.turn) + (turns ? length(segment_.turn) : 0);
    // In this order, an angle that is not a number gives the limit.
    const int count = 1 + static_cast<int>(std::min<float>(
                              kMostChords, angle / kGuardChordAngle));
    const float width = (segment_.end - segment_.begin) / count;
    for (int i = 0; i < count; ++i) {
      const float begin = segment_.begin + i * width;
      if (first_ && first_->time < begin) return;
      CastChord(carrier,
                MakeChord(carrier, begin,
                          i + 1 < count ? begin + width : segment_.end));
    }
  }

 private:
  DVec3 BallAt(float time) const {
    const float share =
        (time - segment_.begin) / (segment_.end - segment_.begin);
    const DVec3 center = segment_.start.center + DVec3(segment_.travel * share);
    return arm_ == Vec3(0) ? center
                           : center + DVec3(segment_.At(time).rotation * arm_);
  }

  // The tree's bounds of a long wall that is turned are mostly empty space.
  bool IsOutOfReach(const Collider& other, const PathSegment& carrier) const {
    if (other.shape->kind != ShapeKind::kConvex) return false;
    const DVec3 ball = BallAt(segment_.begin);
    const Vec3 local = other.Place(carrier.start, ball).LocalOrigin();
    const Bounds& bounds = other.shape->bounds;
    const float lever = length(Vec3(ball - carrier.start.center));
    const float travel = length(segment_.travel) + length(carrier.travel) +
                         length(segment_.turn) * length(arm_);
    return length(local - clamp(local, bounds.low, bounds.high)) >
           travel + length(carrier.turn) * (lever + travel) +
               std::abs(levels_.stop) + kRoundingShare * length(local);
  }

  Chord MakeChord(const PathSegment& carrier, float begin, float end) const {
    Chord chord = {begin, end, carrier.At(begin), BallAt(begin)};
    const DVec3 to = BallAt(end) - DVec3(carrier.travel * (end - begin));
    chord.move = to - chord.from;
    if (carrier.turn != Vec3(0))
      chord.move +=
          Displacement(RotationFromVector(carrier.turn * (begin - end)),
                       to - chord.other.center);
    return chord;
  }

  void CastChord(const PathSegment& carrier, const Chord& chord) {
    if (chord.move == Vec3(0)) return;
    const PlacedShape shape =
        state_.colliders[other_].Place(chord.other, chord.from);
    const SweptBounds ball = {
        Bounds::Around(Vec3(0), Vec3(std::abs(levels_.stop))), chord.move};
    if (shape.shape->kind == ShapeKind::kConvex &&
        !shape.ToLocal(ball.start)
             .Swept(chord.move * shape.rotation)
             .Overlaps(shape.shape->bounds))
      return;
    shape.ForEachPieceAlong(ball, [&](const Piece& piece) {
      if (const auto hit = CastPoint(piece.convex, chord.move))
        Consider(carrier, chord, shape, *hit);
    });
  }

  struct PointHit {
    float share;
    float start_distance;
    Separation separation;
  };

  // The distance to a convex piece is a convex function along a line, so a
  // point that does not start by coming nearer never does.
  std::optional<PointHit> CastPoint(const Convex& piece, Vec3 move) const {
    const float slack = levels_.stop - levels_.trigger;
    const Convex point = Convex::Point(Vec3(0), piece.planar, slack);
    const Separation start =
        FindSeparation(piece, point, length(move) + std::abs(levels_.stop));
    const float closing = -dot(move, start.normal);
    if (!(start.distance > levels_.inside && closing > 0 &&
          start.distance - closing < levels_.trigger))
      return std::nullopt;
    const auto hit = Cast(piece, point, {.b = {.travel = move}}, start,
                          levels_.trigger, 0.25F * slack);
    if (!hit) return std::nullopt;
    return PointHit{hit->time, start.distance, hit->separation};
  }

  // The plane that touches the piece at the hit has all of it behind. It is
  // carried to where the other body is at the end of the path.
  void Consider(const PathSegment& carrier, const Chord& chord,
                const PlacedShape& shape, const PointHit& hit) {
    const float time = chord.begin + hit.share * (chord.end - chord.begin);
    if (first_ &&
        std::tuple(first_->time, first_->distance, first_->other_collider) <=
            std::tuple(time, hit.start_distance, other_))
      return;
    const float rest = segment_.end - chord.begin;
    const Quat turn = RotationFromVector(carrier.turn * rest);
    const DVec3 touch = chord.from + DVec3(hit.separation.PointOnA());
    const DVec3 carried =
        touch + DVec3(carrier.travel * rest +
                      Displacement(turn, touch - chord.other.center));
    const Vec3 normal = turn * hit.separation.normal;
    const float shortfall =
        levels_.stop - dot(Vec3(BallAt(segment_.end) - carried), normal);
    if (!std::isfinite(time + shortfall) ||
        !Holds(shape, touch, hit.separation.normal))
      return;
    const bool held = hit.start_distance < 2 * levels_.stop - levels_.trigger &&
                      chord.begin == 0;
    first_ = {time, hit.start_distance, own_, other_, normal, shortfall, held};
  }

  // The guard yields to all that lets a contact through.
  bool Holds(const PlacedShape& shape, const DVec3& point, Vec3 normal) const {
    const Body& body = state_.bodies[collider_.body];
    const Contact* contact = FindContact(state_, own_, other_);
    return MayMeet(state_, collider_, state_.colliders[other_]) &&
           LengthSquared(normal * body.free_linear()) > kNearlyLocked &&
           (contact == nullptr || !contact->passing) &&
           IsOnHeldSide(*state_.collider_definitions[other_], shape, normal) &&
           IsOnHeldSide(*state_.collider_definitions[own_],
                        collider_.Place(body, body.center), -normal) &&
           FilterKeepsHit(state_, own_, other_, point, normal);
  }

  const State& state_;
  const Paths& paths_;
  const PathSegment& segment_;
  uint32_t own_;
  const Collider& collider_;
  Vec3 arm_;
  std::optional<GuardHit>& first_;
  uint32_t other_ = kNone;
  GuardLevels levels_ = {};
};

}  // namespace

std::optional<GuardHit> FindGuardHit(const State& state,
                                     const BroadPhase& broad_phase,
                                     const Paths& paths, uint32_t body,
                                     const PathSegment& segment,
                                     bool static_only) {
  std::optional<GuardHit> first;
  if (!(segment.begin < segment.end)) return first;
  for (const uint32_t index : state.bodies[body].colliders) {
    const Collider& own = state.colliders[index];
    if (own.sensor || own.shape->kind == ShapeKind::kPlane) continue;
    BallCast cast(state, paths, segment, index, first);
    const SweptBounds bounds = cast.BoundsFrom(broad_phase.origin());
    const auto visit = [&](uint32_t other) { cast.Against(other); };
    broad_phase.tree(BodyType::kStatic).ForEachAlong(bounds, visit);
    if (!static_only)
      broad_phase.tree(BodyType::kKinematic).ForEachAlong(bounds, visit);
  }
  return first;
}

}  // namespace physd::internal
