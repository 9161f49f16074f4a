// Boxes and hulls with rounded edges.
#include <algorithm>
#include <cmath>

#include "gtest/gtest.h"
#include "tests/core/actors.h"
#include "tests/core/measures.h"

namespace physd {
namespace {

class Rounded : public testing::TestWithParam<bool> {
 protected:
  // Each is a unit cube or square, rounded by 0.1.
  std::vector<Geometry> Cubes() const {
    return {Box{{0.5, 0.5, 0.5}, 0.1},
            ConvexHull{BoxMesh({0.5, 0.5, 0.5}).vertices, 0.1}};
  }

  Stage stage{{.planar = GetParam()}};
};

TEST_P(Rounded, ShapesHoldTheVolumeOfSteinersFormula) {
  for (const Geometry& cube : Cubes())
    EXPECT_NEAR(Must(stage.world.GetMass(stage.Add(cube))).mass,
                GetParam() ? 0.99142 : 0.9756, 1e-4);
  EXPECT_FALSE(Shape::Create(Box{{0.5, 0.1, 0.5}, 0.1}).ok());
}

TEST_P(Rounded, ShapesAreWhereTheirDistanceFunctionSays) {
  Draws draws(2);
  const auto distance = [](const Vector3& p) {
    return Norm({std::max(std::abs(p.x) - 0.4, 0.0),
                 std::max(std::abs(p.y) - 0.4, 0.0),
                 std::max(std::abs(p.z) - 0.4, 0.0)}) -
           0.1;
  };
  for (const Geometry& cube : Cubes()) {
    const BodyId body = stage.AddStatic(cube);
    for (int i = 0; i < 100; ++i) {
      const Vector3 from = draws.Direction(GetParam()) * 2;
      EXPECT_NEAR(Must(stage.world.Query(ClosestPoint{from})).at(0).distance,
                  distance(from), 1e-3);
      EXPECT_NEAR(
          distance(
              Must(stage.world.Query(RayCast{from, from * -1})).at(0).point),
          0, 1e-3);
    }
    Must(stage.world.RemoveBody(body));
  }
}

TEST_P(Rounded, ShapesStackAndSleepOnEveryGround) {
  const Geometry mesh = GetParam()
                            ? Geometry(Polyline{{{-9, 0}, {0.1, 0}, {9, 0}}})
                            : GridMesh(20, 0.7);
  for (const Geometry& ground : std::vector<Geometry>{
           Plane(), Box{{9, 1, 9}}, Box{{9, 1, 9}, 0.5}, mesh}) {
    Stage pile(stage.world.settings());
    pile.AddStatic(
        ground, {.at = {0, std::holds_alternative<Box>(ground) ? -1.0 : 0, 0}});
    std::vector<BodyId> stack;
    for (const Geometry& shape :
         {Cubes()[0], Geometry(kCube), Cubes()[1], Cubes()[0]})
      stack.push_back(pile.Add(
          shape, {.at = {0.02 * stack.size(), 0.6 + 1.1 * stack.size(), 0}}));
    const BodyId thrown =
        pile.Add(Cubes()[0], {.at = {-4, 3, 0}, .velocity = {0, -100, 0}});
    const BodyId tilted =
        pile.Add(Cubes()[0], {.at = {4, 2, 0}, .rotation = Turn(kAxisZ, 0.5)});
    pile.Run(360);
    EXPECT_NEAR(pile.Position(stack.back()).y, 3.5, 0.01) << ground.index();
    EXPECT_NEAR(pile.Position(thrown).y, 0.5, 0.01) << ground.index();
    EXPECT_NEAR(pile.Position(tilted).y, 0.5, 0.01) << ground.index();
    EXPECT_TRUE(pile.world.idle()) << ground.index();
  }
}

INSTANTIATE_TEST_SUITE_P(Worlds, Rounded, testing::Bool());

}  // namespace

}  // namespace physd
