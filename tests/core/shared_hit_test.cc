// Hits that several constraints share, at default settings. Each scene
// is symmetric, so nothing in it may move sideways.
#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "tests/core/measures.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

// The legs end 0.75 below the origin. A planar table has two.
BodyId AddTable(Stage& stage, double height) {
  BodyDefinition table = {.pose = {{0, height + 0.75, 0}}};
  const auto add = [&](const Vector3& at, const Vector3& half) {
    ColliderDefinition& part = table.colliders.emplace_back(stage.material);
    part.shape = stage.Make(Box{half});
    part.pose.position = at;
  };
  add({}, {0.8, 0.03, 0.5});
  const bool planar = stage.world.settings().planar;
  for (const double x : {-0.7, 0.7}) {
    for (const double z : planar ? std::vector{0.0} : std::vector{-0.4, 0.4})
      add({x, -0.39, z}, {0.04, 0.36, 0.04});
  }
  return Must(stage.world.AddBody(table));
}

BodyId AddBeamOverLooseBlocks(Stage& stage, double height) {
  for (const double x : {-0.7, 0.7}) stage.Add(kCube, {.at = {x, 0.5, 0}});
  return stage.Add(Box{{1, 0.25, 0.5}}, {.at = {0, height + 1.25, 0}});
}

BodyId AddWeldedTable(Stage& stage, double height) {
  const BodyId top =
      stage.Add(Box{{0.8, 0.03, 0.5}}, {.at = {0, height + 0.75, 0}});
  for (const double x : {-0.7, 0.7}) {
    stage.Join({.body_a = top,
                .body_b = stage.Add(Box{{0.04, 0.36, 0.4}},
                                    {.at = {x, height + 0.36, 0}}),
                .frame_a = {{x, -0.39, 0}},
                .kind = FixedJoint{}});
  }
  return top;
}

BodyId AddCrateOverATable(Stage& stage, double height) {
  AddTable(stage, 0);
  return stage.Add(Box{{0.2, 0.2, 0.2}}, {.at = {0, height + 0.98, 0}});
}

BodyId AddFallingStack(Stage& stage, double height) {
  BodyId top{};
  for (const double y : {0.5, 1.5, 2.5})
    top = stage.Add(kCube, {.at = {0, height + y, 0}});
  return top;
}

BodyId AddCubeOverASeam(Stage& stage, double height) {
  for (const double x : {-2, 2})
    stage.AddStatic(Box{{2, 0.5, 2}}, {.at = {x, 0.5, 0}});
  return stage.Add(kCube, {.at = {0, height + 1.5, 0}});
}

// The heights vary, so that hits fall at every moment of a step.
void ExpectToLandInPlace(BodyId (*add)(Stage&, double), double restitution) {
  for (int seed = 0; seed < kSeedCount; ++seed) {
    Draws draws(seed);
    const double rate = draws.Rate();
    Stage stage({.tick_rate_hz = rate, .planar = seed % 4 == 0});
    stage.material.friction = draws.Between(0.2, 1);
    stage.material.restitution = restitution;
    stage.AddFloor();
    const BodyId body = add(stage, draws.Spread(0.05, 4));
    stage.Run(4 * rate);
    const Vector3 end = stage.Position(body);
    EXPECT_LT(std::hypot(end.x, end.z), 0.004) << seed;
    EXPECT_NEAR(stage[body].pose.rotation.y, 0, 0.004) << seed;
  }
}

TEST(SharedHits, TableLandsInPlace) { ExpectToLandInPlace(AddTable, 0); }

TEST(SharedHits, TableBouncesInPlace) { ExpectToLandInPlace(AddTable, 0.4); }

TEST(SharedHits, TableBouncesToTheSquareOfItsRestitution) {
  for (const double restitution : {0.3, 0.6, 0.9}) {
    Stage stage;
    stage.material.restitution = restitution;
    stage.AddFloor();
    const BodyId table = AddTable(stage, 1);
    stage.RunUntil([&] { return stage.Velocity(table).y > 0; });
    stage.RunUntil([&] { return stage.Velocity(table).y < 0; });
    EXPECT_NEAR(stage.Position(table).y - 0.75, restitution * restitution,
                0.005);
  }
}

TEST(SharedHits, BeamLandsInPlaceOnLooseBlocks) {
  ExpectToLandInPlace(AddBeamOverLooseBlocks, 0);
}

TEST(SharedHits, WeldedTableLandsInPlace) {
  ExpectToLandInPlace(AddWeldedTable, 0);
}

TEST(SharedHits, CrateLandsInPlaceOnATable) {
  ExpectToLandInPlace(AddCrateOverATable, 0);
}

TEST(SharedHits, StackLandsInPlace) { ExpectToLandInPlace(AddFallingStack, 0); }

TEST(SharedHits, CubeBouncesInPlaceOnASeam) {
  ExpectToLandInPlace(AddCubeOverASeam, 0.5);
}

// Lets a pyramid of small cubes settle, and removes all but the one in the
// middle of its second row.
BodyId AddCubeFromAHeap(Stage& stage) {
  constexpr int kBase = 16;
  const Shape shape = stage.Make(Box{{0.1, 0.1, 0.1}});
  std::vector<BodyId> heap;
  for (int row = 0; row < kBase; ++row) {
    for (int column = row + 1 - kBase; column < kBase - row; column += 2)
      heap.push_back(stage.Add(shape, {.at = {0.1 * column, 0.2 * row + 0.1}}));
  }
  stage.Run(20);
  const BodyId cube = heap[kBase + (kBase - 1) / 2];
  for (const BodyId id : heap) {
    if (id != cube) Must(stage.world.RemoveBody(id));
  }
  return cube;
}

// Hits within a heap are not looked at, and that must end with the heap.
TEST(SharedHits, CubeThatLayInAHeapBouncesInPlaceOnASeam) {
  for (const bool teleported : {false, true}) {
    Stage stage;
    stage.material.restitution = 0.5;
    for (const double x : {-2, 2})
      stage.AddStatic(Box{{2, 0.5, 2}}, {.at = {x, -0.5, 0}});
    const BodyId cube = AddCubeFromAHeap(stage);
    if (teleported) Must(stage.world.Teleport(cube, {{0, 0.3, 0}}));
    const Vector3 velocity = kAxisY * (teleported ? -5 : 5);
    Must(stage.world.SetVelocity(cube, velocity, Vector3()));
    stage.Run(240);
    const Vector3 end = stage.Position(cube);
    EXPECT_LT(std::hypot(end.x, end.z), 0.004) << teleported;
  }
}

// By momentum and energy, the striker goes back at 1/5 of its speed, and each
// of the others leaves along the line of centres at 2 sqrt(3) / 5 of it.
TEST(SharedHits, BallThatStrikesTwoSquarelyDrivesBothAlike) {
  for (const double rate : {20, 60, 240}) {
    Stage stage({.tick_rate_hz = rate, .gravity = {}});
    stage.material = {.friction = 0, .restitution = 1};
    const BodyId striker =
        stage.Add(Sphere{0.03}, {.at = kAxisX * -0.3, .velocity = kAxisX * 2});
    const BodyId left = stage.Add(Sphere{0.03}, {.at = kAxisZ * -0.03});
    const BodyId right = stage.Add(Sphere{0.03}, {.at = kAxisZ * 0.03});
    stage.Run(rate / 2);
    const double across = 2 * std::sqrt(3) / 5;
    EXPECT_LT(Norm(stage.Velocity(striker) - kAxisX * -0.4), 0.02) << rate;
    EXPECT_LT(Norm(stage.Velocity(left) - Vector3{1.2, 0, -across}), 0.02);
    EXPECT_LT(Norm(stage.Velocity(right) - Vector3{1.2, 0, across}), 0.02);
  }
}

}  // namespace

}  // namespace physd
