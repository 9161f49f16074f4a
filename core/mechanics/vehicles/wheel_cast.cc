#include "core/mechanics/vehicles/wheel_cast.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "core/base/sort.h"
#include "core/math/rotation.h"
#include "core/mechanics/vehicles/tread_cast.h"
#include "core/queries/rays.h"
#include "core/state/body_pairs.h"

namespace physd::internal {
namespace {

// A surface that is any steeper to the suspension is a wall, which is left to
// the body's own colliders.
constexpr float kLeastGroundCosine = 0.25F;

CollisionFilter FilterOfWheels(const State& state, const Body& body) {
  for (const uint32_t index : body.colliders) {
    if (!state.colliders[index].sensor) return state.colliders[index].filter;
  }
  return {};
}

class WheelCaster {
 public:
  WheelCaster(const State& state, const BroadPhase& broad_phase, uint32_t body,
              const VehicleModel& model)
      : state_(state),
        broad_phase_(broad_phase),
        index_(body),
        body_(state.bodies[body]),
        model_(model),
        up_(body_.rotation * model.up),
        center_(body_.center - broad_phase.origin()) {}

  // One search of the trees serves all the wheels.
  void FindCandidates() {
    Bounds region;
    for (const WheelModel& wheel : model_.wheels)
      region.Add(BoundsOf(wheel, body_.rotation * wheel.top));
    const CollisionFilter filter = FilterOfWheels(state_, body_);
    const auto visit = [&](uint32_t index) {
      const Collider& other = state_.colliders[index];
      if (other.body != index_ && !other.sensor &&
          FiltersMatch(filter, other.filter) &&
          !state_.bodies[other.body].character &&
          !AreKeptApart(state_, index_, other.body))
        candidates_.push_back(index);
    };
    for (const BodyType type :
         {BodyType::kStatic, BodyType::kKinematic, BodyType::kDynamic})
      broad_phase_.tree(type).ForEachOverlap(region, visit, filter.mask);
    // A tie must not go by the trees' shape.
    Sort(candidates_);
  }

  void Cast(const WheelModel& wheel, WheelCast& cast) const {
    const Vec3 top = body_.rotation * wheel.top;
    const Bounds bounds = BoundsOf(wheel, top);
    cast.collider = kNone;
    cast.compression = wheel.travel - DropOf(wheel, top);
    for (const uint32_t index : candidates_) {
      if (!bounds.Overlaps(state_.collider_bounds[index])) continue;
      const Collider& collider = state_.colliders[index];
      const PlacedShape ground = collider.Place(state_.bodies[collider.body],
                                                body_.center + DVec3(top));
      const std::optional<ProbeHit> hit =
          Meet(wheel, cast.right, wheel.travel - cast.compression, ground);
      if (!hit || !IsOnHeldSide(*state_.collider_definitions[index], ground,
                                hit->normal))
        continue;
      cast.collider = index;
      cast.material = ground.shape->mesh
                          ? ground.shape->mesh->MaterialOfIndex(hit->element)
                          : std::nullopt;
      // A cylinder may touch anywhere across its tread, and the middle is
      // steadiest.
      cast.arm = top + Across(hit->point, cast.right);
      cast.normal = hit->normal;
      cast.compression = wheel.travel - hit->distance;
    }
  }

 private:
  // How far below the top of its travel the wheel's centre may be in this step.
  float DropOf(const WheelModel& wheel, Vec3 top) const {
    return wheel.travel + state_.tuning.least_margin +
           std::max(0.0F, -dot(body_.VelocityAt(top), up_)) *
               state_.tuning.step_seconds;
  }

  Bounds BoundsOf(const WheelModel& wheel, Vec3 top) const {
    const float girth = model_.settings.cast_wheel_shapes
                            ? wheel.radius + wheel.shape.size.y()
                            : 0;
    return Bounds::Around(center_ + top,
                          Vec3(girth) + kRoundingShare * abs(center_))
        .Swept(up_ * -(DropOf(wheel, top) + wheel.radius));
  }

  bool IsGround(const std::optional<ProbeHit>& hit) const {
    return hit && hit->distance > 0 &&
           dot(hit->normal, up_) > kLeastGroundCosine;
  }

  // The distance is that which the wheel's centre drops. A shape that starts
  // against a wall, or past its stop, tells nothing of the ground, so the ray
  // stands in.
  std::optional<ProbeHit> Meet(const WheelModel& wheel, Vec3 right, float drop,
                               const PlacedShape& ground) const {
    if (model_.settings.cast_wheel_shapes && drop > 0) {
      const std::optional<ProbeHit> hit =
          ground.shape->mesh && !state_.settings.planar
              ? CastTread({up_, right, wheel.radius, wheel.shape.size.y()},
                          drop, ground)
              : CastProbe(
                    wheel.shape.Transformed({{cross(right, up_), right, up_}}),
                    -up_, drop, ground);
      if (!hit || IsGround(hit)) return hit;
    }
    std::optional<ProbeHit> hit = CastRay(-up_, drop + wheel.radius, ground);
    if (!IsGround(hit)) return std::nullopt;
    hit->distance -= wheel.radius;
    return hit;
  }

  const State& state_;
  const BroadPhase& broad_phase_;
  uint32_t index_;
  const Body& body_;
  const VehicleModel& model_;
  Vec3 up_;
  // In the trees' coordinates.
  Vec3 center_;
  absl::InlinedVector<uint32_t, 8> candidates_;
};

}  // namespace

// Ackermann steering: every axle points at one centre, a distance 1 / curvature
// to the right of the centre line.
void CastWheels(const State& state, const BroadPhase& broad_phase,
                uint32_t body, const VehicleModel& model, float steer,
                std::vector<WheelCast>& wheels) {
  const Quat rotation = state.bodies[body].rotation;
  const auto [cosine, sine] =
      CosineAndSine(steer * model.settings.max_steer_angle);
  const float curvature = model.wheelbase > 0 && !state.settings.planar
                              ? sine / (cosine * model.wheelbase)
                              : 0;
  WheelCaster caster(state, broad_phase, body, model);
  caster.FindCandidates();
  wheels.resize(model.wheels.size());
  for (size_t i = 0; i < wheels.size(); ++i) {
    const WheelModel& wheel = model.wheels[i];
    const float across = std::max(0.01F, 1 - wheel.side * curvature);
    const float along = wheel.steering_arm * curvature;
    wheels[i].steer_angle = along == 0 ? 0 : ArcTangent(along, across);
    wheels[i].right =
        rotation * normalize(model.right * across - model.forward * along);
    caster.Cast(wheel, wheels[i]);
  }
}

}  // namespace physd::internal
