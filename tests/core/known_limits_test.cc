// The remedies that docs/physics.md gives for its known limits.
#include "gtest/gtest.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

TEST(KnownLimits, BallThatSpinsOnTheSpotStopsWithResistanceOrDamping) {
  Stage stage;
  stage.AddFloor();
  const Vector3 spin = kAxisY * 10;
  const BodyId plain =
      stage.Add(Sphere{0.2}, {.at = {0, 0.2, 0}, .spin = spin});
  const BodyId resisted =
      stage.Add(Sphere{0.2}, {.at = {2, 0.2, 0},
                              .spin = spin,
                              .collider = {{.rolling_resistance = 0.1}}});
  const BodyId damped = stage.Add(
      Sphere{0.2},
      {.at = {4, 0.2, 0}, .spin = spin, .properties = {.angular_damping = 1}});
  stage.Run(720);
  EXPECT_NEAR(stage.Spin(plain).y, 10, 0.1);
  EXPECT_TRUE(stage[resisted].sleeping);
  EXPECT_TRUE(stage[damped].sleeping);
}

TEST(KnownLimits, MeshOfAWidePlanetHoldsASmallBodyExactly) {
  Stage stage;
  stage.AddStatic(GridMesh(
      20, 50, [](double x, double z) { return -(x * x + z * z) / 2e5; }));
  const BodyId die =
      stage.Add(Box{{0.01, 0.01, 0.01}}, {.at = {0.1, 0.05, 0.2}});
  stage.Run(120);
  EXPECT_NEAR(stage.Position(die).y, 0.01, 5e-4);
  EXPECT_TRUE(stage[die].sleeping);
}

}  // namespace

}  // namespace physd
