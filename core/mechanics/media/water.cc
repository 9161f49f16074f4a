#include "core/mechanics/media/water.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "core/geometry/immersion.h"
#include "core/mechanics/media/medium.h"

namespace physd::internal {
namespace {

using HalfSpaces = absl::InlinedVector<HalfSpace, 6>;

// The water as seen from the origin, with its surface last. A round shape
// stands for two of its tangent planes: the top, and the side that is nearest.
HalfSpaces SidesOf(const PlacedShape& water, Vec3 up) {
  const ShapeData& shape = *water.shape;
  const auto level = [&](Vec3 normal) {
    return static_cast<float>(dot(water.position, DVec3(normal)));
  };
  if (shape.kind == ShapeKind::kPlane) {
    const Vec3 normal = water.rotation[1] * shape.plane_side;
    return {{normal, level(normal)}};
  }
  HalfSpaces sides;
  if (!shape.polytope) {
    const Vec3 outward = NormalizeOr(Across(-Vec3(water.position), up), -up);
    for (const Vec3 normal : {-up, outward, up})
      sides.push_back({normal, ExtentAlong(water, normal)});
    return sides;
  }
  for (const Polytope::Face& face : shape.polytope->faces()) {
    const Vec3 normal = water.rotation * face.normal;
    sides.push_back(
        {normal, level(normal) + face.offset + shape.convex.radius});
  }
  std::swap(sides.back(),
            *std::ranges::max_element(sides, {}, [&](const HalfSpace& side) {
              return dot(side.normal, up);
            }));
  return sides;
}

// One collider in one water.
struct WetPart {
  uint32_t water;
  Vec3 flow;
  HalfSpace surface;
  Immersion immersion;
};

using WetParts = absl::InlinedVector<WetPart, 2>;

// Waters that overlap must not count a volume twice. Together they hold no more
// than lies under the highest of their surfaces.
void ShareOverlaps(const PlacedShape& shape, WetParts& parts) {
  float sum = 0;
  float most = 0;
  for (const WetPart& part : parts) {
    sum += part.immersion.volume;
    most = std::max(most, Immerse(shape, {&part.surface, 1}).volume);
  }
  for (WetPart& part : parts)
    part.immersion.volume *= std::min(1.0F, most / sum);
}

class Floater {
 public:
  Floater(const State& state, uint32_t body, const Placement& placement,
          Vec3 gravity)
      : state_(state),
        body_(state.bodies[body]),
        placement_(placement),
        gravity_(gravity),
        up_(NormalizeOr(-gravity, state.tuning.Up())) {}

  WaterEffect Run(Load* load) {
    for (const uint32_t index : body_.colliders) {
      if (state_.colliders[index].sensor) continue;
      const PlacedShape shape =
          state_.colliders[index].Place(placement_, placement_.center);
      for (const WetPart& part : FindParts(index, shape)) {
        Note(part, shape);
        if (load != nullptr) Push(part, shape, *load);
      }
    }
    if (wet_volume_ > 0)
      effect_.submersion.share = std::min(1.0F, wet_volume_ / WholeVolume());
    return effect_;
  }

 private:
  float WholeVolume() const {
    float volume = 0;
    for (const uint32_t index : body_.colliders) {
      if (!state_.colliders[index].sensor)
        volume += SurfaceOf(*state_.colliders[index].shape).volume;
    }
    return volume;
  }

  WetParts FindParts(uint32_t collider, const PlacedShape& shape) const {
    WetParts parts;
    if (shape.shape->kind == ShapeKind::kPlane) return parts;
    ForEachMediumNear(state_, collider, [&](uint32_t index) {
      const std::optional<Water>& water =
          state_.collider_definitions[index]->water;
      if (!water) return;
      const PlacedMedium medium(state_, index, placement_.center);
      const HalfSpaces sides = SidesOf(medium.shape, up_);
      const Immersion immersion = Immerse(shape, sides);
      if (immersion.volume > 0)
        parts.push_back(
            {index, medium.Flow(water->current), sides.back(), immersion});
    });
    if (parts.size() > 1) ShareOverlaps(shape, parts);
    return parts;
  }

  void Note(const WetPart& part, const PlacedShape& shape) {
    Submersion& submersion = effect_.submersion;
    wet_volume_ += part.immersion.volume;
    submersion.depth =
        std::max(submersion.depth,
                 part.surface.level + ExtentAlong(shape, -part.surface.normal));
    if (part.immersion.volume <= largest_part_) return;
    largest_part_ = part.immersion.volume;
    submersion.water = state_.colliders[part.water].id;
    effect_.flow = part.flow;
  }

  // Buoyancy is a spring of stiffness density x gravity x the area that the
  // surface cuts. A sheet of foam would bob faster than a step can follow, so
  // it gets the damping that an implicit step would have given it. Others get
  // none.
  float SteadyingDrag(float density, float cut_area) const {
    const float seconds = state_.tuning.step_seconds;
    const float drag = density * length(gravity_) * cut_area * seconds;
    return drag *
           std::clamp(drag * seconds * body_.inverse_mass - 0.5F, 0.0F, 1.0F);
  }

  void Push(const WetPart& part, const PlacedShape& shape, Load& load) const {
    const Water& water = *state_.collider_definitions[part.water]->water;
    const auto& [volume, centroid, cut_area] = part.immersion;
    const float displaced = water.density * volume;
    const float steadying = SteadyingDrag(water.density, cut_area);
    load.AddForce(gravity_ * -displaced, centroid);
    AddDrag(
        {.flow = part.flow,
         .arm = centroid,
         .linear =
             static_cast<float>(water.linear_damping * displaced + steadying),
         .quadratic = static_cast<float>(water.drag_coefficient * displaced /
                                         (2 * SurfaceOf(*shape.shape).volume))},
        body_, shape, load);
    load.spin_damping +=
        (water.angular_damping * displaced + steadying) * body_.inverse_mass;
  }

  const State& state_;
  const Body& body_;
  const Placement& placement_;
  Vec3 gravity_;
  Vec3 up_;
  WaterEffect effect_;
  float wet_volume_ = 0;
  float largest_part_ = 0;
};

}  // namespace

WaterEffect AddWater(const State& state, uint32_t body,
                     const Placement& placement, Vec3 gravity, Load* load) {
  return Floater(state, body, placement, gravity).Run(load);
}

}  // namespace physd::internal
