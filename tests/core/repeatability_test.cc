// The same calls give the same bits, whatever runs them.
#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <random>
#include <set>

#include "gtest/gtest.h"
#include "tests/core/playground.h"
#include "tests/core/random_shapes.h"
#include "tests/core/simd_targets.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

std::pair<uint64_t, std::vector<Event>> Play(Executor* executor) {
  Playground playground(1, 900);
  playground.stage.executor = executor;
  playground.stage.Run(90, [&] { playground.Edit(); });
  return {playground.stage.world.StateHash(), playground.stage.events};
}

// Helpers ask whether to yield between blocks of work, and at no other time.
class WatchedPool : public Executor {
 public:
  explicit WatchedPool(int threads) : pool_(MakeThreadPool(threads)) {}

  int helper_count() const override { return pool_->helper_count(); }
  void Post(std::function<void()> task) override {
    pool_->Post(std::move(task));
  }
  bool ShouldYield() const override {
    helped_ = true;
    return false;
  }
  bool helped() const { return helped_; }

 private:
  mutable std::atomic<bool> helped_ = false;
  std::unique_ptr<Executor> pool_;
};

TEST(Repeatability, ThreadCountDoesNotMatter) {
  const auto alone = Play(nullptr);
  for (const int threads : {2, 5}) {
    WatchedPool pool(threads);
    EXPECT_TRUE(Play(&pool) == alone) << threads;
    EXPECT_TRUE(pool.helped()) << threads;
  }
}

// A substep callback makes the solver take the world whole.
TEST(Repeatability, IslandsSolvedApartMatchTheWholeWorld) {
  const auto play = [](bool whole, Executor* executor) {
    Stage stage;
    stage.executor = executor;
    if (whole)
      stage.world.SetHooks({.substep_ended = [](Substep& /*substep*/) {}});
    const BodyId deck = stage.AddKinematic(
        Box{{90, 1, 90}}, {.at = {0, -1, 0}, .spin = {0, 0.02, 0}});
    stage.AddPyramid(40, 0, -20);
    for (int i = 0; i < 40; ++i) {
      const BodyId top = stage.AddPyramid(4, 0, 2 * i);
      const BodyId bob =
          stage.Add(Box{{0.1, 0.2, 0.3}}, {.at = {1, 5, 2.0 * i},
                                           .spin = {1, 2, 3},
                                           .properties = {.gyroscopic = true}});
      stage.Join(
          {.body_a = i % 2 ? top : deck,
           .body_b = bob,
           .kind = DistanceJoint{.axis = {.limit = {{.max = 2.0 * i + 6}}}}});
    }
    int groups = 0;
    stage.Run(40,
              [&] { groups = std::max(groups, stage.world.profile().groups); });
    EXPECT_EQ(groups > 1, !whole);
    return std::pair(stage.world.StateHash(), stage.events);
  };
  const auto expected = play(true, nullptr);
  EXPECT_EQ(play(false, nullptr), expected);
  EXPECT_EQ(play(false, MakeThreadPool(4).get()), expected);
}

// One island with every kind of contact: a raft that carries more than there
// are colours, and on it balls that bounce and roll, tops, and locked crates.
void AddRaft(Stage& stage, double z, int dominance) {
  stage.Add(Box{{4, 0.25, 4}},
            {.at = {0, 0.25, z}, .properties = {.dominance = dominance}});
  for (int i = 0; i < 49; ++i) {
    const Vector3 at = {i % 7 - 3.0, 0.7, z + (i - i % 7) / 7.0 - 3};
    if (i % 3 == 0) {
      stage.Add(
          Sphere{0.2},
          {.at = at,
           .velocity = {0.5, -3, 0},
           .collider = {{.restitution = 0.5, .rolling_resistance = 0.1}}});
    } else {
      stage.Add(Box{{0.2, 0.2, 0.3}},
                {.at = at,
                 .spin = {1, 9, 0},
                 .properties =
                     i % 3 == 1
                         ? BodyProperties{.gyroscopic = true}
                         : BodyProperties{.locked_axes = {.linear_x = true,
                                                          .angular_z = true}}});
    }
  }
}

// A small group stores its contacts' masses, and a large one works them out in
// each pass, unless a body dominates.
TEST(Repeatability, ALargeGroupMatchesSmallOnes) {
  const auto play = [](bool whole, int dominance) {
    Stage stage({.max_effort = 1});
    if (whole)
      stage.world.SetHooks({.substep_ended = [](Substep& /*substep*/) {}});
    stage.AddFloor(100);
    for (int i = 0; i < 40; ++i) stage.AddPyramid(10, 0, 2 * i);
    for (int i = 1; i <= 3; ++i)
      AddRaft(stage, -10 * i, i == 3 ? dominance : 0);
    stage.Run(12);
    EXPECT_GT(stage.world.profile().contacts, 5000);
    EXPECT_EQ(stage.world.profile().groups > 1, !whole);
    return std::pair(stage.world.StateHash(), stage.events);
  };
  for (const int dominance : {0, 1})
    EXPECT_TRUE(play(true, dominance) == play(false, dominance)) << dominance;
}

TEST(Repeatability, AFewBodiesOnAMeshGetAHelper) {
  const auto play = [](Executor* executor) {
    Stage stage;
    stage.executor = executor;
    stage.AddStatic(GridMesh(60, 1));
    for (int i = 0; i < 14 * 14; ++i)
      stage.Add(Sphere{0.4},
                {.at = {i % 14 - 7.0, 0.4, (i - i % 14) / 14.0 - 7},
                 .velocity = kAxisX * 3});
    stage.Run(60);
    return stage.world.StateHash();
  };
  WatchedPool pool(2);
  EXPECT_EQ(play(&pool), play(nullptr));
  EXPECT_TRUE(pool.helped());
}

TEST(Repeatability, SimdTargetDoesNotMatter) {
  ExpectSameOnEveryTarget([] { return Play(nullptr); });
}

// The balls soon leave their neighbours, so the tree is refitted and rebuilt.
TEST(Repeatability, TreesKeptByManyThreadsGiveTheSameBits) {
  const auto play = [](Executor* executor) {
    Stage stage({.gravity = {}});
    stage.executor = executor;
    RandomShapes random(1, false);
    const Shape ball = stage.Make(Sphere{0.2});
    for (int i = 0; i < 2000; ++i) {
      const Vector3 at = {random.Between(0, 15), random.Between(0, 15),
                          random.Between(0, 15)};
      stage.Add(
          ball,
          {.at = at,
           .velocity = random.Direction() * 15,
           .properties = {.swept_ccd = i % 50 == 0 ? std::optional(SweptCcd())
                                                   : std::nullopt}});
    }
    stage.Run(20);
    EXPECT_GT(stage.events.size(), 500);
    return std::pair(stage.world.StateHash(), stage.events);
  };
  EXPECT_TRUE(play(MakeThreadPool(3).get()) == play(nullptr));
}

TEST(Events, EachStartHasOneEndWhateverIsEdited) {
  for (int seed = 0; seed < 6; ++seed) {
    Playground playground(seed, 60);
    Stage& stage = playground.stage;
    stage.Run(600, [&] { playground.Edit(); });
    stage.Run(1);
    std::set<std::tuple<ColliderId, ColliderId, bool>> open;
    for (const Event& event : stage.events) {
      if (const auto* start = std::get_if<CollisionStarted>(&event)) {
        ASSERT_TRUE(open.emplace(start->pair.collider_a, start->pair.collider_b,
                                 start->pair.sensor)
                        .second);
      } else if (const auto* end = std::get_if<CollisionEnded>(&event)) {
        ASSERT_EQ(open.erase({end->pair.collider_a, end->pair.collider_b,
                              end->pair.sensor}),
                  1);
      }
    }
    EXPECT_EQ(open.size(), stage.world.Touches().size());
    for (const BodyId body : stage.world.BodyIds())
      EXPECT_LT(Norm(stage.Velocity(body)), 300);
  }
}

}  // namespace
}  // namespace physd
