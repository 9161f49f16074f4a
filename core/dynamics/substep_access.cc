#include "core/dynamics/substep_access.h"

#include <algorithm>
#include <cmath>

namespace physd::internal {

std::pair<SolverBodies&, uint32_t> SubstepAccess::Locate(
    const Body& body) const {
  GroupSolver& solver = *std::ranges::find_if(
      solvers_, [&](const GroupSolver& each) { return each.Holds(body.slot); });
  return {solver.bodies(), solver.PlaceOf(body.slot)};
}

BodyState SubstepAccess::GetState(BodyId id) const {
  const Body& body = Find(id);
  const auto [bodies, place] = Locate(body);
  const Delta delta = bodies.DeltaOf(place);
  const Velocity velocity = bodies.VelocityOf(place);
  const Quat rotation = delta.turn * body.rotation;
  BodyState state = body.GetState();
  state.pose = {ToPublic(body.center + DVec3(delta.shift) -
                         Rotate(rotation, body.local_center)),
                ToPublic(rotation)};
  state.linear_velocity = ToPublic(velocity.linear);
  state.angular_velocity = ToPublic(velocity.angular);
  return state;
}

Vec3 SubstepAccess::ArmTo(const Body& body, const Vector3& point) const {
  const auto [bodies, place] = Locate(body);
  return Vec3(ToDouble(point) - body.center) - bodies.DeltaOf(place).shift;
}

Vector3 SubstepAccess::VelocityAt(BodyId id, const Vector3& point) const {
  const Body& body = Find(id);
  const auto [bodies, place] = Locate(body);
  const Velocity velocity = bodies.VelocityOf(place);
  return ToPublic(velocity.linear +
                  cross(velocity.angular, ArmTo(body, point)));
}

double SubstepAccess::InverseMassAt(BodyId id, const Vector3& point,
                                    const Vector3& direction) const {
  const Body& body = Find(id);
  const auto [bodies, place] = Locate(body);
  return bodies.InverseMassOf(place).At(ArmTo(body, point), ToFloat(direction));
}

// One NaN would spread to every body that this one touches.
void SubstepAccess::Push(const Body& body, Vec3 impulse, Vec3 torque) {
  if (!std::isfinite(LengthSquared(impulse) + LengthSquared(torque))) return;
  const auto [bodies, place] = Locate(body);
  const InverseMass inverse = bodies.InverseMassOf(place);
  bodies.Nudge(place, inverse.linear * impulse, inverse.Turn(torque));
}

void SubstepAccess::ApplyImpulse(BodyId id, const Vector3& impulse,
                                 const Vector3& point) {
  const Body& body = Find(id);
  Push(body, ToFloat(impulse), cross(ArmTo(body, point), ToFloat(impulse)));
}

void SubstepAccess::ApplyAngularImpulse(BodyId id, const Vector3& impulse) {
  Push(Find(id), Vec3(0), ToFloat(impulse));
}

}  // namespace physd::internal
