// The grip of one tyre and the brake on its shaft, solved together. Taken in
// turns they would converge slowly, since a wheel is far lighter than what it
// carries.
//
// Up to its best slip a tyre is a damper, whose force is in proportion to the
// slip speed over the rolling speed. It is solved implicitly, so at a
// standstill it becomes rigid static friction and nothing creeps. Past that
// slip the two directions share an ellipse of friction, whose size follows the
// slip curves.
#ifndef PHYSD_CORE_MECHANICS_VEHICLES_TYRE_H_
#define PHYSD_CORE_MECHANICS_VEHICLES_TYRE_H_

#include "core/mechanics/vehicles/model.h"

namespace physd::internal {

// Slip is measured against at least this speed in metres, since it has no
// meaning at rest.
inline constexpr float kLeastSlipSpeed = 2;

// One direction of the tyre.
struct TyreRow {
  // The body's speed over the ground, without this row's impulse, and its
  // change for a unit of that.
  float speed = 0;
  float inverse_mass = 0;
  // The slip speed that a unit impulse needs, and the greatest impulse.
  float compliance = 0;
  float limit = 0;
};

// `grip` is the normal impulse times the ground's friction, and `slip` is as
// the curve wants it.
void SetGrip(const LinearCurve& curve, float grip, float slip,
             float rolling_speed, TyreRow& row);

// An impulse from `low` to `high` tries to bring the shaft to the speed
// `target`.
struct BrakeRow {
  // Without this row's impulse, or the tyre's.
  float speed = 0;
  float inverse_mass = 0;
  float target = 0;
  float low = 0;
  float high = 0;
};

struct TyreImpulses {
  // On the body. The shaft gets the opposite of the first.
  float forward = 0;
  float side = 0;
  // On the shaft.
  float brake = 0;
};

// `last_brake` only says which case to try first.
TyreImpulses SolveTyre(const TyreRow& forward, const TyreRow& side,
                       const BrakeRow& brake, float last_brake);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_VEHICLES_TYRE_H_
