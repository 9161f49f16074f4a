// What a step takes from the heap, and gives back.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "gtest/gtest.h"
#include "tests/core/memory/heap.h"
#include "tests/core/rebuild.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

constexpr int64_t kMebibyte = 1 << 20;

// n of them make n (n - 1) / 2 pairs.
std::vector<BodyId> AddPile(Stage& stage, int count) {
  const Shape cube = stage.Make(kCube);
  std::vector<BodyId> bodies;
  bodies.reserve(count);
  for (int i = 0; i < count; ++i) bodies.push_back(stage.Add(cube));
  return bodies;
}

// Over the first two steps, since some vectors take turns.
double PeakBytesPerPair(World& world, Executor* executor) {
  const HeapMeter heap;
  world.Step(executor);
  world.Step(executor);
  const double bytes = static_cast<double>(heap.peak()) /
                       static_cast<double>(world.pair_count());
  std::printf("%.0f bytes a pair\n", bytes);
  return bytes;
}

TEST(Memory, AHeightFieldTakesUnderSixBytesASample) {
  HeightField field = {500, 400};
  for (int i = 0; i < 500 * 400; ++i)
    field.heights.push_back(std::sin(static_cast<float>(i)));
  Stage stage;
  const HeapMeter heap;
  stage.AddStatic(field);
  const double bytes = static_cast<double>(heap.now()) / (500 * 400);
  std::printf("%.2f bytes a sample\n", bytes);
  EXPECT_LT(bytes, 6);
}

// One island, with three contacts for each box. Its touches start in the first
// few steps, and it is surveyed for strain in the sixteenth.
TEST(Memory, ABoxOfALargePyramidTakesUnderThreeKibibytes) {
  constexpr int kRows = 100;
  const HeapMeter heap;
  Stage stage;
  stage.AddFloor(100);
  stage.AddPyramid(kRows, 0, 0);
  for (int tick = 0; tick < 34; ++tick) stage.world.Step();
  const double bytes =
      static_cast<double>(heap.peak()) / (kRows * (kRows + 1) / 2.0);
  std::printf("%.0f bytes a box\n", bytes);
  EXPECT_GT(stage.world.profile().contacts, 14000);
  EXPECT_LT(bytes, 3 * 1024);
}

// 182 bodies make just over 2^14 pairs, so vectors have just doubled.
TEST(Memory, ConvexPairsTakeAQuarterOfTheBound) {
  for (const bool sensor : {false, true}) {
    Stage stage({.gravity = {}, .history_seconds = 1});
    stage.material = {
        .restitution = 0.5, .sensor = sensor, .report_impacts = true};
    AddPile(stage, 182);
    EXPECT_LT(PeakBytesPerPair(stage.world, MakeThreadPool(2).get()),
              kMostBytesPerConvexPair);
    EXPECT_EQ(stage.world.pair_count(), 182 * 181 / 2);
  }
}

// Each ball fills a tube of eight sides, and meets no other ball.
TEST(Memory, PairsWithTheMostManifoldsKeepToTheBound) {
  TriangleMesh tube;
  for (uint32_t side = 0; side < 8; ++side) {
    const Quaternion turn = Turn(kAxisY, side * kHalfTurn / 4);
    for (const Vector3& corner : {Vector3{1, -1, -1}, {1, -1, 1}, {1, 1, 0}}) {
      tube.indices.push_back(tube.vertices.size());
      tube.vertices.push_back(Turned(turn, corner));
    }
  }
  Stage stage({.gravity = {}, .history_seconds = 1});
  // The solver then takes the world whole, as it would one great island.
  stage.world.SetHooks({.substep_ended = [](Substep& /*substep*/) {}});
  const Shape mesh = stage.Make(tube);
  for (int i = 0; i < 241; ++i) stage.AddStatic(mesh);
  for (int i = 0; i < 17; ++i) {
    stage.Add(Sphere{1.001}, {.collider = {{.restitution = 0.5,
                                            .filter = {2, 1},
                                            .report_impacts = true}}});
  }
  EXPECT_LT(PeakBytesPerPair(stage.world, MakeThreadPool(2).get()),
            kMostBytesPerPair);
  EXPECT_EQ(stage.world.profile().contacts, 8 * 241 * 17);
}

TEST(Memory, ARefusedStepTakesLittleAndKeepsNothing) {
  constexpr size_t kMostPairs = 50000;
  Stage stage;
  AddPile(stage, 2500);
  const auto threads = MakeThreadPool(8);
  const HeapMeter heap;
  EXPECT_FALSE(stage.world.TryStep(kMostPairs, threads.get()).ok());
  EXPECT_LT(heap.peak(), kMostPairs * kMostBytesPerPair / 32);
  EXPECT_LT(heap.now(), kMebibyte / 4);
  EXPECT_EQ(stage.world.pair_count(), 0);
}

TEST(Memory, TheThreadKeepsNothingOfALargeFirstStep) {
  const HeapMeter heap;
  {
    Stage stage;
    AddPile(stage, 200);
    stage.world.Step();
  }
  EXPECT_GT(heap.peak(), 10 * kMebibyte);
  EXPECT_LT(heap.now(), kMebibyte / 8);
}

TEST(Memory, ComesBackWhenAPileGoes) {
  enum Way { kRemoved, kScattered, kRemovedAndIdle };
  for (const Way way : {kRemoved, kScattered, kRemovedAndIdle}) {
    Stage stage({.gravity = {}});
    if (way != kRemovedAndIdle)
      stage.Add(kCube, {.at = {0, 9, 0}, .velocity = kAxisY});
    const std::vector<BodyId> pile = AddPile(stage, 200);
    const HeapMeter heap;
    stage.world.Step();
    for (size_t i = 0; i < pile.size(); ++i) {
      const Pose apart = {{3.0 * static_cast<double>(i), 0, 0}};
      Must(way == kScattered ? stage.world.Teleport(pile[i], apart)
                             : stage.world.RemoveBody(pile[i]));
    }
    // A pair that has parted is noticed within eight steps.
    for (int i = 0; i < (way == kScattered ? 12 : 3); ++i)
      way == kRemovedAndIdle ? stage.world.FlushEvents() : stage.world.Step();
    EXPECT_LT(heap.now(), heap.peak() / 25) << way;
  }
}

// The second pile takes the indices that the first left, all over the pool.
uint64_t PlayTwoPiles(bool reload) {
  Stage stage;
  stage.AddFloor();
  const std::vector<BodyId> pile = AddPile(stage, 120);
  stage.Run(1);
  for (size_t i = 0; i < pile.size(); ++i) {
    const size_t index = i * 49 % pile.size();
    if (index % 12 != 0) Must(stage.world.RemoveBody(pile[index]));
  }
  for (int tick = 0; tick < 12; ++tick) {
    stage.Run(1);
    if (reload) stage.world = Rebuild(stage.world);
    AddPile(stage, 8);
  }
  return stage.world.StateHash();
}

TEST(Memory, ComingBackChangesNoResult) {
  EXPECT_EQ(PlayTwoPiles(false), PlayTwoPiles(true));
}

TEST(Memory, JointsOnOneBodyTakeLittle) {
  constexpr int kJoints = 3000;
  Stage stage;
  const BodyId hub = stage.Add(kCube);
  for (int i = 0; i < kJoints; ++i)
    stage.Join({.body_a = hub, .body_b = Must(stage.world.AddBody({}))});
  const HeapMeter heap;
  stage.world.Step();
  EXPECT_LT(heap.peak(), kJoints * 1500);
}

TEST(Memory, AVeryFastCharacterDoesNotCopyTheTerrain) {
  Stage stage;
  stage.AddStatic(GridMesh(150, 1));
  const BodyId runner = stage.AddKinematic(
      Capsule{0.5, 0.5},
      {.at = {0, 1.01, 0}, .properties = {.character = CharacterSettings()}});
  Must(stage.world.SetCharacterInput(runner, {.velocity = {3600, 0, 0}}));
  const HeapMeter heap;
  stage.world.Step();
  EXPECT_LT(heap.peak(), 2 * kMebibyte);
  EXPECT_NEAR(stage.Position(runner).x, 60, 0.01);
  EXPECT_TRUE(Must(stage.world.GetCharacterState(runner)).grounded);
}

}  // namespace
}  // namespace physd
