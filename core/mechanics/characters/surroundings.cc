#include "core/mechanics/characters/surroundings.h"

#include <algorithm>
#include <tuple>

#include "core/base/sort.h"
#include "core/base/tolerances.h"
#include "core/geometry/capsule_triangles.h"
#include "core/geometry/faces.h"
#include "core/mechanics/characters/move_cast.h"
#include "core/state/body_pairs.h"

namespace physd::internal {

namespace {

// No more than this can touch a character without overlapping each other.
constexpr ptrdiff_t kMostNearCharacters = 32;

// Calls visit(piece, separation) for the pieces of a mesh within `gap` of a
// capsule. Obstacle::Measure has the last word on those that it overlaps.
template <typename Visit>
void MeasureMesh(const Obstacle& obstacle, const Convex& capsule,
                 const Bounds& bounds, float gap, Visit visit) {
  MeshView view(obstacle.shape);
  const FoundElements found(*obstacle.shape.shape->mesh,
                            RegionOf(capsule, bounds, obstacle.shape));
  ForEachBatch(found, view, [&](const CapsuleBatch& batch) {
    CapsuleGaps gaps;
    ForEachNearTriangle(
        capsule, batch, gap, gaps, [&](int lane, bool measured) {
          const Convex& piece = view.Element(batch.elements[lane]).convex;
          visit(piece, measured ? gaps.At(lane)
                                : obstacle.Measure(piece, capsule, gap));
        });
  });
}

}  // namespace

// The shortest way out of one small triangle is sideways, into the next. What
// sticks through a surface goes back to the side of its centre instead.
Separation Obstacle::Measure(const Convex& piece, const Convex& part,
                             float limit) const {
  const Separation shortest = FindSeparation(piece, part, limit);
  if (Crushes(shortest))
    return {crush_normal,
            -part.Extent(-crush_normal) - piece.Extent(crush_normal),
            shortest.point};
  if (shortest.distance < 0 && shape.shape->mesh)
    return FindPiercing(piece, part).value_or(shortest);
  return shortest;
}

bool Obstacle::Holds(const Separation& separation) const {
  return held_side == Vec3(0) ||
         (separation.distance > 0 &&
          dot(held_side, separation.normal) >= kOneWayCosine);
}

void Surroundings::TakeParts(const State& state, uint32_t body,
                             bool crouching) {
  body_ = body;
  skin_ = kCharacterSkin * state.tuning.length_unit;
  parts_.clear();
  const Body& record = state.bodies[body];
  for (const uint32_t index : record.colliders) {
    const Collider& collider = state.colliders[index];
    const ColliderDefinition& definition = *state.collider_definitions[index];
    if (collider.sensor || collider.shape->kind != ShapeKind::kConvex ||
        (crouching && definition.standing_only))
      continue;
    const Convex convex = collider.Place(record, record.center).Whole().convex;
    parts_.push_back({convex, convex.GetBounds(), definition.filter, index});
  }
}

void Surroundings::Add(const State& state, uint32_t collider,
                       const Placement& placement) {
  const Collider& record = state.colliders[collider];
  const Body& body = state.bodies[record.body];
  const PlacedShape placed =
      record.Place(placement, state.bodies[body_].center);
  Bounds bounds = placed.GetBounds();
  if (placed.shape->kind != ShapeKind::kPlane)
    bounds = bounds.Grown(kRoundingShare * bounds.perimeter());
  Obstacle& obstacle = obstacles_.emplace_back(
      Obstacle{placed, bounds, record.filter, collider, &body});
  if (const auto& one_way =
          state.collider_definitions[collider]->one_way_normal)
    obstacle.held_side = placed.rotation * Vec3(normalize(ToDouble(*one_way)));
  if (body.type != BodyType::kKinematic || body.character) return;
  const CharacterState& character = state.characters.at(body_);
  if (character.crushing_body == BodyId{}) return;
  obstacle.crush_normal =
      NormalizeOr(ToFloat(character.crush_normal), Vec3(0)) *
      (body.id == character.crushing_body ? 1 : -1);
}

void Surroundings::FindCandidates(const State& state,
                                  const BroadPhase& broad_phase,
                                  const Bounds& region) {
  const Vec3 center = state.bodies[body_].center - broad_phase.origin();
  const Bounds searched =
      region.Shifted(center).Grown(kRoundingShare * abs(center));
  uint32_t mask = 0;
  for (const CharacterPart& part : parts_) mask |= part.filter.mask;
  candidates_.clear();
  const auto visit = [&](uint32_t index) {
    const Collider& other = state.colliders[index];
    const auto meets = [&](const CharacterPart& part) {
      return FiltersMatch(part.filter, other.filter);
    };
    if (other.body != body_ && !other.sensor &&
        std::ranges::any_of(parts_, meets))
      candidates_.push_back(index);
  };
  for (const BodyType type :
       {BodyType::kStatic, BodyType::kKinematic, BodyType::kDynamic})
    broad_phase.tree(type).ForEachOverlap(searched, visit, mask);
}

// Of a crowd at one spawn point, only the nearest are measured.
void Surroundings::ThinCrowd(const State& state) {
  if (std::ssize(candidates_) <= kMostNearCharacters) return;
  const auto body_of = [&](uint32_t index) -> const Body& {
    return state.bodies[state.colliders[index].body];
  };
  std::vector<std::tuple<float, ColliderId, uint32_t>> crowd;
  std::erase_if(candidates_, [&](uint32_t index) {
    if (!body_of(index).character) return false;
    crowd.emplace_back(
        LengthSquared(body_of(index).center - state.bodies[body_].center),
        state.colliders[index].id, index);
    return true;
  });
  const auto end =
      crowd.begin() + std::min(std::ssize(crowd), kMostNearCharacters);
  std::ranges::nth_element(crowd, end);
  for (auto near = crowd.begin(); near != end; ++near)
    candidates_.push_back(std::get<2>(*near));
}

void Surroundings::Gather(const State& state, const BroadPhase& broad_phase,
                          Vec3 around, float reach, PlaceOf place_of) {
  obstacles_.clear();
  if (parts_.empty()) return;
  Bounds region;
  for (const CharacterPart& part : parts_) region.Add(part.bounds);
  FindCandidates(state, broad_phase,
                 region.Shifted(around).Grown(reach + 2 * skin_));
  ThinCrowd(state);
  // Ties must not go by the trees' shape, or by indices, which differ in a
  // client's copy of the level.
  Sort(candidates_, {},
       [&](uint32_t index) { return state.colliders[index].id; });
  for (const uint32_t index : candidates_) {
    const uint32_t other = state.colliders[index].body;
    const std::optional<Placement> placement = place_of(other);
    if (placement && !AreKeptApart(state, state.colliders[parts_[0].collider],
                                   state.colliders[index]))
      Add(state, index, *placement);
  }
}

float Surroundings::Extent(Vec3 direction) const {
  float extent = -kHuge;
  for (const CharacterPart& part : parts_)
    extent = std::max(extent, part.convex.Extent(direction));
  return extent;
}

const CharacterPart& Surroundings::PartThatMeets(
    const Obstacle& obstacle) const {
  return *std::ranges::find_if(parts_, [&](const CharacterPart& part) {
    return FiltersMatch(part.filter, obstacle.filter);
  });
}

std::optional<Blocking> Surroundings::SweepAgainst(
    std::span<const Obstacle> obstacles, Vec3 from, Vec3 move,
    bool level_only) const {
  MoveCast cast(move, skin_);
  for (const CharacterPart& part : parts_) {
    const Convex moved = part.convex.Transformed({Mat3(1), from});
    const SweptBounds path = {
        part.bounds.Shifted(from).Grown(kGroundReachShare * skin_), move};
    const Bounds total = path.Total();
    for (const Obstacle& obstacle : obstacles) {
      if (total.Overlaps(obstacle.bounds) &&
          FiltersMatch(part.filter, obstacle.filter) &&
          !(level_only &&
            (obstacle.body->dynamic() || obstacle.body->character)))
        cast.Against(obstacle, moved, path);
    }
  }
  return cast.first();
}

void Surroundings::ForEachNear(
    Vec3 at, float gap, absl::FunctionRef<void(const NearPiece&)> visit) const {
  for (const CharacterPart& part : parts_) {
    const Convex moved = part.convex.Transformed({Mat3(1), at});
    const Bounds bounds = part.bounds.Shifted(at).Grown(gap);
    for (const Obstacle& obstacle : obstacles_) {
      if (!bounds.Overlaps(obstacle.bounds) ||
          !FiltersMatch(part.filter, obstacle.filter))
        continue;
      const auto offer = [&](const Convex& piece, const Separation& found) {
        if (found.distance <= gap && obstacle.Holds(found))
          visit({obstacle, piece, found});
      };
      if (obstacle.shape.shape->mesh && CapsuleBatch::Suits(moved)) {
        MeasureMesh(obstacle, moved, bounds, gap, offer);
        continue;
      }
      obstacle.shape.ForEachPiece(bounds, [&](const Piece& piece) {
        offer(piece.convex, obstacle.Measure(piece.convex, moved, gap));
      });
    }
  }
}

}  // namespace physd::internal
