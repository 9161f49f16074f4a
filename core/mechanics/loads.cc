#include "core/mechanics/loads.h"

#include "core/state/poses.h"

namespace physd::internal {
namespace {

Vec3 LimitLength(Vec3 vector, float most) {
  const float size = length(vector);
  return size > most ? vector * (most / size) : vector;
}

}  // namespace

Placement PlacementForLoads(const Tuning& tuning, const Body& body) {
  if (!body.awake()) return body;
  return PlacementAfter(0.5F * (tuning.step_seconds - tuning.substep_seconds),
                        body);
}

// The new velocity u solves m (u - v) = h (force - drag u).
void LoadConstraint::Begin(const SolverContext& context) {
  const float seconds = context.substep_seconds;
  body_ = {context, context.state->bodies[body]};
  const Vec3 share = body_.inverse().linear * seconds;
  gain_ = {load_.force * share, body_.inverse().Turn(load_.torque) * seconds};
  const Mat3& drag = load_.drag;
  const DMat3 kept = glm::inverse(
      DMat3(1) +
      Mat3(drag[0] * share, drag[1] * share, drag[2] * share).Precise());
  kept_ = {kept[0], kept[1], kept[2]};
  kept_spin_ = 1 / (1 + seconds * load_.spin_damping);
}

void LoadConstraint::WarmStart() {
  body_.Load();
  body_.velocity = {kept_ * (body_.velocity.linear + gain_.linear),
                    kept_spin_ * (body_.velocity.angular + gain_.angular)};
  body_.Store();
}

void SpeedLimit::Solve() {
  body_.Load();
  body_.velocity = {LimitLength(body_.velocity.linear, linear_),
                    LimitLength(body_.velocity.angular, angular_)};
  body_.Store();
}

}  // namespace physd::internal
