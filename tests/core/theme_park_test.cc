// What games have gives the same bits however it is stepped, copied or saved.
#include "tests/core/theme_park.h"

#include "gtest/gtest.h"
#include "tests/core/measures.h"
#include "tests/core/rebuild.h"
#include "tests/core/simd_targets.h"

namespace physd {
namespace {

class ThemeParks : public testing::TestWithParam<bool> {};

TEST_P(ThemeParks, GiveTheSameBitsOnAnyThreadsAndLanes) {
  const ThemePark park(GetParam(), 40);
  const auto play = [&](Executor* executor) {
    World world = park.stage.world;
    park.Play(world, 100, executor);
    return world.SaveCaches();
  };
  EXPECT_TRUE(play(nullptr) == play(MakeThreadPool(3).get()));
  ExpectSameOnEveryTarget([&] {
    ThemePark small(GetParam(), 3);
    small.Play(small.stage.world, 100);
    return small.stage.world.StateHash();
  });
}

TEST_P(ThemeParks, GoOnFromASnapshotAtAnyTick) {
  ThemePark park(GetParam(), 3);
  World& world = park.stage.world;
  for (int round = 0; round < 60; ++round) {
    park.Command(world);
    World rebuilt = Rebuild(world);
    for (World* one : {&world, &rebuilt}) {
      one->Step();
      park.Play(*one, round < 12 ? 9 : 24);
    }
    ASSERT_EQ(rebuilt.StateHash(), world.StateHash()) << world.tick();
    ASSERT_TRUE(rebuilt.SaveCaches() == world.SaveCaches()) << world.tick();
  }
}

INSTANTIATE_TEST_SUITE_P(Worlds, ThemeParks, testing::Bool());

}  // namespace

}  // namespace physd
