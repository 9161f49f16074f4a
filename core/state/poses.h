// Users' poses in the engine's form. A planar world drops what lies outside its
// plane.
#ifndef PHYSD_CORE_STATE_POSES_H_
#define PHYSD_CORE_STATE_POSES_H_

#include "core/math/rotation.h"
#include "core/state/state.h"
#include "physd/vector.h"

namespace physd::internal {

inline Quat RotationIn(const State& state, const Quaternion& rotation) {
  return ToFloat(state.settings.planar
                     ? Quaternion{0, 0, rotation.z, rotation.w}
                     : rotation);
}

inline DVec3 PointIn(const State& state, const Vector3& point) {
  return {point.x, point.y, state.settings.planar ? 0 : point.z};
}

// Where the body will be after some time, if it keeps its velocity.
inline Placement PlacementAfter(float seconds, const Body& body) {
  return {normalize(RotationFromVector(body.angular * seconds) * body.rotation),
          body.center + DVec3(body.linear * seconds)};
}

inline Placement PlacementAfterStep(const Tuning& tuning, const Body& body) {
  return PlacementAfter(tuning.step_seconds, body);
}

inline Placement PlacementOf(const State& state, const Body& body,
                             const Pose& pose) {
  const Quat rotation = RotationIn(state, pose.rotation);
  return {rotation,
          ToDouble(pose.position) * DVec3(1, 1, state.settings.planar ? 0 : 1) +
              Rotate(rotation, body.local_center)};
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_POSES_H_
