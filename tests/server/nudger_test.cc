#include "server/rpc/nudger.h"

#include <cstdlib>

#include "gtest/gtest.h"

namespace physd::test {
namespace {

TEST(Nudger, CanStopWhileItsCallIsUnderWay) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        for (int i = 0; i < 2000; ++i) rpc::StartNudger();
        std::exit(0);
      },
      testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace physd::test
