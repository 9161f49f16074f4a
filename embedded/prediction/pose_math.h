// The little arithmetic that a predictor does on the engine's public types.
#ifndef PHYSD_EMBEDDED_PREDICTION_POSE_MATH_H_
#define PHYSD_EMBEDDED_PREDICTION_POSE_MATH_H_

#include <glm/gtc/quaternion.hpp>

#include "physd/vector.h"

namespace physd::embedded {

inline glm::dvec3 ToGlm(const Vector3& v) { return {v.x, v.y, v.z}; }
inline glm::dquat ToGlm(const Quaternion& q) { return {q.w, q.x, q.y, q.z}; }
inline Pose MakePose(const glm::dvec3& at, const glm::dquat& turn) {
  return {{at.x, at.y, at.z}, {turn.x, turn.y, turn.z, turn.w}};
}

inline double Distance(const Vector3& a, const Vector3& b) {
  return distance(ToGlm(a), ToGlm(b));
}

// Along a line, and the shorter arc.
inline Pose MixPoses(const Pose& from, const Pose& to, double share) {
  return MakePose(
      mix(ToGlm(from.position), ToGlm(to.position), share),
      normalize(slerp(ToGlm(from.rotation), ToGlm(to.rotation), share)));
}

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_POSE_MATH_H_
