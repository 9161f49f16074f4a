#ifndef PHYSD_TESTS_CORE_SIMD_TARGETS_H_
#define PHYSD_TESTS_CORE_SIMD_TARGETS_H_

#include <cstdint>

#include "gtest/gtest.h"
#include "hwy/targets.h"

namespace physd {

// Expects play() to return the same with each SIMD target that can run here.
template <typename Play>
void ExpectSameOnEveryTarget(Play play) {
  const auto best = play();
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    EXPECT_TRUE(play() == best) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

}  // namespace physd

#endif  // PHYSD_TESTS_CORE_SIMD_TARGETS_H_
