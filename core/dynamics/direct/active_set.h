// Linear models in which each row is either active, and so exactly linear, or
// at its bound (the primal-dual active set method; Alart and Curnier, 1991).
// With the right choice one step is exact, and the last solve's choice is
// nearly always right. After a wrong one a few more steps often find it, but
// they can cycle.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_ACTIVE_SET_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_ACTIVE_SET_H_

#include "core/dynamics/direct/linear_step.h"
#include "core/dynamics/direct/problem.h"

namespace physd::internal {

// A friction is right once it is within this share of its limit.
inline constexpr double kFrictionTolerance = 0.02;

// By the rows' guesses, before the first step.
void GuessActiveSet(Problem& problem, LinearStep& step);
// For a single step that is rough, but safe: only the frictions that stuck, and
// only the rows that are closing.
void StopApproaches(Problem& problem, LinearStep& step);
// By the result of a step.
void UpdateActiveSet(Problem& problem, LinearStep& step);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_ACTIVE_SET_H_
