#include "core/mechanics/characters/walker.h"

#include <algorithm>
#include <cmath>

#include "core/base/tolerances.h"
#include "core/geometry/faces.h"
#include "core/math/rotation.h"

namespace physd::internal {

namespace {

constexpr int kMostSlides = 5;

// The normal of a flat face that holds `point` and faces about along
// `direction`.
std::optional<Vec3> FaceAt(const Convex& convex, Vec3 point, Vec3 direction,
                           float tolerance) {
  if (convex.radius > 0) return std::nullopt;
  if (convex.kind <= ConvexKind::kTriangle)
    return FaceNormal(convex, direction);
  Feature face;
  convex.FindFeature(direction, face);
  if (face.count < (convex.planar ? 2 : 3) ||
      std::abs(dot(point - face.points[0], face.normal)) > tolerance)
    return std::nullopt;
  return face.normal;
}

}  // namespace

WalkSettings WalkSettings::From(const CharacterSettings& settings,
                                const Tuning& tuning, Vec3 up) {
  const CharacterSettings effective =
      EffectiveSettings(settings, tuning.length_unit);
  return {up,
          RotationFromVector(DVec3(2 * settings.max_slope, 0, 0)).w() - 1e-4F,
          static_cast<float>(*effective.step_height),
          static_cast<float>(*effective.snap_distance),
          static_cast<float>(*effective.push_force)};
}

// Moves as far as it can, and leaves the rest in `move`.
std::optional<Blocking> Walker::Advance(Vec3& move, bool level_only) {
  const std::optional<Blocking> blocking =
      move == Vec3(0) ? std::nullopt
                      : surroundings_.Sweep(at_, move, level_only);
  const float share = blocking ? blocking->share : 1;
  at_ += move * share;
  move *= 1 - share;
  return blocking;
}

// The solver pushes a dynamic body out, unless the character stands on it.
void Walker::Separate() {
  const float skin = surroundings_.skin();
  for (int round = 0; round < kMostSlides; ++round) {
    std::optional<Separation> deepest;
    surroundings_.ForEachNear(
        at_, kSeparationShare * skin, [&](const NearPiece& piece) {
          const Separation& found = piece.separation;
          if (piece.obstacle.Crushes(found) ||
              (piece.obstacle.body->dynamic() && !IsGentle(found.normal)))
            return;
          if (!deepest || found.distance < deepest->distance) deepest = found;
        });
    if (!deepest) return;
    const Vec3 start = at_;
    Drift(deepest->normal * (skin - deepest->distance), true);
    if (at_ == start) return;
  }
}

// A round foot meets the edge of a step at a steep angle, and is held by its
// top.
std::optional<Vec3> Walker::FootingAt(const NearPiece& piece) const {
  const Separation& separation = piece.separation;
  if (IsGentle(separation.normal)) return separation.normal;
  const Vec3 point = separation.PointOnA();
  const float above_foot =
      dot(point - at_, settings_.up) + surroundings_.Extent(-settings_.up);
  if (dot(separation.normal, settings_.up) < 0.02F ||
      above_foot > settings_.step_height)
    return std::nullopt;
  for (const Vec3 direction :
       {settings_.up, normalize(settings_.up + separation.normal)}) {
    const auto face =
        FaceAt(piece.convex, point, direction, 0.5F * surroundings_.skin());
    if (face && IsGentle(*face)) return face;
  }
  return std::nullopt;
}

std::optional<Ground> Walker::FindGround() const {
  std::optional<Ground> best;
  surroundings_.ForEachNear(
      at_, kGroundReachShare * surroundings_.skin(),
      [&](const NearPiece& piece) {
        const std::optional<Vec3> normal = FootingAt(piece);
        if (normal && (!best || dot(*normal, settings_.up) >
                                    dot(best->normal, settings_.up) + 1e-4F))
          best = {piece.obstacle.collider, *normal,
                  piece.separation.PointOnA()};
      });
  return best;
}

void Walker::Settle(float distance) {
  if ((ground_ = FindGround())) return;
  const Vec3 start = at_;
  Vec3 move = settings_.up * -(distance + surroundings_.skin());
  if (Advance(move)) ground_ = FindGround();
  if (!ground_) at_ = start;
}

Walker::Walls Walker::Slide(Vec3 move) {
  Walls walls;
  const Vec3 wish = move;
  for (int round = 0; round < kMostSlides; ++round) {
    std::optional<Blocking> blocking = Advance(move);
    if (!blocking) break;
    Vec3& normal = blocking->normal;
    if (IsGentle(normal)) {
      move -= settings_.up * (dot(move, normal) / dot(settings_.up, normal));
      continue;
    }
    normal = NormalizeOr(Across(normal, settings_.up), -normalize(wish));
    move = Across(Across(move, settings_.up), normal);
    const auto opposes = [&](const Blocking& wall) {
      return dot(move, wall.normal) < -1e-3F * length(move);
    };
    const bool cornered =
        dot(move, wish) <= 0 || std::ranges::any_of(walls, opposes);
    walls.push_back(*blocking);
    if (cornered) break;
  }
  return walls;
}

Walker::Walls Walker::Walk(Vec3 move) {
  Walker stepper = *this;
  Walls walls = Slide(move);
  if (walls.empty() || !ground_ || settings_.step_height == 0) return walls;

  const float skin = surroundings_.skin();
  Vec3 lift = settings_.up * (settings_.step_height + 0.1F * skin);
  stepper.Advance(lift);
  Walls higher_walls = stepper.Slide(move);
  stepper.Settle(settings_.step_height);
  if (!stepper.ground_ ||
      dot(stepper.at_ - at_, move) <= 1e-3F * LengthSquared(move) ||
      dot(stepper.ground_->point - ground_->point, settings_.up) >
          settings_.step_height + 0.5F * skin)
    return walls;
  at_ = stepper.at_;
  return higher_walls;
}

void Walker::Yield(Vec3 move) {
  ground_ = Ground{kNone, settings_.up,
                   at_ - settings_.up * surroundings_.Extent(-settings_.up)};
  const Vec3 level = Across(move, settings_.up);
  Walk(level);
  Drift(move - level);
}

void Walker::Drift(Vec3 move, bool level_only) {
  Vec3 last_normal(0);
  for (int round = 0; round < kMostSlides; ++round) {
    const std::optional<Blocking> blocking = Advance(move, level_only);
    if (!blocking) return;
    move = Across(move, blocking->normal);
    if (dot(move, last_normal) < 0) {
      const Vec3 crease =
          NormalizeOr(cross(last_normal, blocking->normal), Vec3(0));
      move = crease * dot(move, crease);
    }
    last_normal = blocking->normal;
  }
}

bool Walker::Fly(float rise) {
  const Vec3 start = at_;
  Vec3 move = settings_.up * rise;
  const std::optional<Blocking> blocking = Advance(move);
  ground_ = rise > 0 ? std::nullopt : FindGround();
  if (rise > 0) ceiling_ = blocking;
  if (ground_ || (blocking && IsGentle(-blocking->normal))) return false;
  if (!blocking) return true;
  Drift(move);
  if (rise > 0) return true;
  ground_ = FindGround();
  // Wedged between steep faces, it must be able to jump out.
  if (!ground_ && dot(start - at_, settings_.up) < -1e-3F * rise)
    ground_ = {blocking->collider, settings_.up, at_};
  return !ground_;
}

}  // namespace physd::internal
