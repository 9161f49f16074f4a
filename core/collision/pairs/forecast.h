#ifndef PHYSD_CORE_COLLISION_PAIRS_FORECAST_H_
#define PHYSD_CORE_COLLISION_PAIRS_FORECAST_H_

#include "core/base/tolerances.h"
#include "core/collision/pairs/proxies.h"
#include "core/state/collider.h"
#include "core/state/tuning.h"

namespace physd::internal {

// Where a collider is, and where its body's velocity will take it.
class Forecast {
 public:
  Forecast(const Tuning& tuning, const Body& body, const Collider& collider,
           const DVec3& origin)
      : tuning_(tuning),
        type_(body.type),
        travel_(body.linear * tuning.step_seconds +
                body.acceleration * tuning.fall_per_acceleration) {
    PlacedShape placed;
    collider.Place(body, origin, placed);
    const ShapeData& shape = *collider.shape;
    position_ = Vec3(placed.position) + placed.rotation * shape.inner.position;
    axis_ = placed.rotation[1];
    AddTurn(collider.SurfaceTurn(body.angular * tuning.step_seconds,
                                 placed.rotation),
            collider, body.center - origin);
    radius_ += shape.convex.radius;
    now_ = shape.kind == ShapeKind::kPlane
               ? placed.GetBounds()
               : shape.bounds.Grown(-shape.convex.radius)
                     .Transformed(placed.rotation, placed.position)
                     .Grown(shape.convex.radius +
                            kRoundingShare * (collider.reach + radius_));
  }

  Vec3 position() const { return position_; }
  // The collider's own y axis.
  Vec3 axis() const { return axis_; }
  // How far the inner point's path bends away from a straight one.
  float bend() const { return bend_; }

  bool IsFast() const {
    return type_ == BodyType::kDynamic &&
           LengthSquared(travel_) > Square(radius_);
  }

  // Sets all but `turned`.
  void Describe(Proxy& proxy) const {
    proxy.position = position_;
    proxy.swing = swing_ + 2 * kRoundingShare * MaxComponent(abs(position_));
    proxy.travel = travel_;
    proxy.start = Start(1);
    if (type_ == BodyType::kDynamic) return;
    proxy.swing += length(travel_);
    proxy.travel = Vec3(0);
    proxy.start = proxy.start.Swept(travel_);
  }

  // `path` is that of the body's centre, relative to where it is.
  Bounds Along(const Bounds& path) const {
    const Bounds here = Start(0);
    return {here.low + path.low, here.high + path.high};
  }

  // Likely to hold a few more steps, yet not much larger than the collider.
  Bounds Padded() const {
    const float motion = length(travel_) + swing_;
    const float more_steps = motion > 0 ? std::min(3.0F, radius_ / motion) : 0;
    const float padding =
        type_ == BodyType::kStatic
            ? 0
            : std::min(kBoundsPadding * tuning_.length_unit, 0.25F * radius_);
    return Start(1 + more_steps)
        .Swept(travel_ * (1 + more_steps))
        .Grown(padding);
  }

 private:
  // A part at the end of an arm r goes along the tangent, to within r t^2 / 2
  // for an angle t, and turns about its own inner point. For a large angle, the
  // ball about the body's centre is the tighter bound.
  void AddTurn(Vec3 turn, const Collider& collider, Vec3 body_center) {
    const float angle = length(turn);
    center_ = body_center;
    radius_ = collider.reach;
    swing_ = std::min(angle, 2.0F) * radius_;
    if (collider.inner_arm == 0) return;
    bend_ = 0.5F * Square(angle) * collider.inner_arm;
    if (!(angle < kTangentAngle)) return;
    travel_ += cross(turn, position_ - body_center);
    center_ = position_;
    radius_ = collider.own_reach;
    swing_ = angle * radius_ + bend_;
  }

  // With room for the turn of so many steps.
  Bounds Start(float steps) const {
    const Vec3 rounding = kRoundingShare * abs(center_);
    return now_.Grown(swing_ * steps)
        .Clipped(
            Bounds::Around(center_, Vec3(radius_ + std::min(bend_, swing_))))
        .Grown(rounding + Vec3(0.5F * tuning_.least_margin));
  }

  const Tuning& tuning_;
  BodyType type_;
  Vec3 travel_;
  Vec3 position_;
  Vec3 axis_;
  // A ball that holds the collider however it turns.
  Vec3 center_;
  float radius_ = 0;
  float swing_ = 0;
  float bend_ = 0;
  Bounds now_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_PAIRS_FORECAST_H_
