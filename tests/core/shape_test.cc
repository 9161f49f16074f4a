// How each kind of shape rests, rolls and slides.
#include <algorithm>
#include <cmath>

#include "gtest/gtest.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

std::vector<Geometry> Grounds() {
  return {Plane(), GridMesh(60, 0.7),
          ConvexHull{{{-60, 0, -60}, {60, 0, -60}, {0, 0, 90}, {0, -9, 0}}}};
}

TEST(Shapes, AllComeToRestOnEveryGround) {
  const std::vector<std::pair<Geometry, double>> rest_heights = {
      {Sphere{0.3}, 0.3},
      {kCube, 0.5},
      {Capsule{0.2, 0.4}, 0.2},
      {Cylinder{0.5, 0.5, 0.1}, 0.1},
      {Cylinder{0.1, 0.1, 0.5}, 0.1},
      {TaperedCapsule{0.1, 0.3, 0.5}, 0.2},
      {BoxMesh({0.4, 0.4, 0.4}), 0.4},
      {ConvexHull{BoxMesh({0.3, 0.3, 0.3}).vertices}, 0.3}};
  for (const Geometry& ground : Grounds()) {
    for (const auto& [shape, height] : rest_heights) {
      Stage stage;
      stage.material.rolling_resistance = 0.1;
      stage.AddStatic(ground);
      const BodyId body = stage.Add(
          shape, {.at = {0.1, 2, 0.2}, .rotation = Turn({3, 1, 2}, 0.7)});
      stage.Run(600);
      EXPECT_NEAR(stage.Position(body).y, height, 0.004)
          << shape.index() << " on " << ground.index();
      EXPECT_TRUE(stage[body].sleeping)
          << shape.index() << " on " << ground.index();
    }
  }
}

TEST(Shapes, CylinderRollsSmoothlyAtTwoThirds) {
  for (const Geometry& ground : Grounds()) {
    Stage stage;
    stage.AddStatic(ground);
    const BodyId wheel = stage.Add(Cylinder{0.4, 0.4, 0.3},
                                   {.at = {-10, 0.4, 0.1},
                                    .rotation = Turn(kAxisX, kHalfTurn / 2),
                                    .velocity = {6, 0, 0}});
    stage.Run(60);
    double hop = 0;
    stage.Run(180,
              [&] { hop = std::max(hop, std::abs(stage.Velocity(wheel).y)); });
    EXPECT_LT(hop, 0.01) << ground.index();
    EXPECT_LT(Norm(stage.Velocity(wheel) - Vector3{4, 0, 0}), 0.04)
        << ground.index();
  }
}

TEST(Shapes, ConeRollsAboutItsTip) {
  Stage stage;
  stage.AddFloor();
  const double slant = std::atan2(0.3, 1);
  const BodyId cone = stage.Add(
      Cylinder{0, 0.3, 0.5}, {.at = {0, 0.5 * std::sin(slant), 0},
                              .rotation = Turn(kAxisZ, kHalfTurn / 2 + slant),
                              .velocity = {0, 0, 1},
                              .properties = {.gyroscopic = true}});
  const auto tip = [&] {
    return stage.Position(cone) +
           Turned(stage[cone].pose.rotation, {0, 0.5, 0});
  };
  stage.Run(30);
  const Vector3 pivot = tip();
  const double speed = Norm(stage.Velocity(cone));
  stage.Run(240);
  EXPECT_LT(Norm(tip() - pivot), 0.03);
  EXPECT_GT(Norm(stage.Velocity(cone)), 0.9 * speed);
}

TEST(Shapes, HeightFieldIsTheSlopeThatItSamples) {
  HeightField field = {.columns = 40, .rows = 4};
  for (int i = 0; i < 160; ++i)
    field.heights.push_back(-0.25F * static_cast<float>(i % 40));
  Stage stage;
  stage.AddStatic(Must(Shape::Create(field, {.scale = {0.5, 0.5, 2}})));
  const double slope = std::atan(0.25);
  const BodyId ball =
      stage.Add(Sphere{0.3}, {.at = {2, -0.5 + 0.3 / std::cos(slope), 3}});
  stage.Run(120);
  EXPECT_NEAR(Norm(stage.Velocity(ball)),
              2 * kGravity * std::sin(slope) * 5 / 7, 0.03);
}

void ExpectSmoothSlide(Stage& stage, const Geometry& shape,
                       const Vector3& velocity) {
  const BodyId body =
      stage.Add(shape, {.at = {-8, 0.25, 0.1}, .velocity = velocity});
  stage.Run(10);
  double hop = 0;
  stage.Run(110,
            [&] { hop = std::max(hop, std::abs(stage.Velocity(body).y)); });
  EXPECT_LT(hop, 0.01) << shape.index() << " at " << velocity.x;
  EXPECT_LT(Norm(stage.Velocity(body) - velocity), 0.01)
      << shape.index() << " at " << velocity.x;
  Must(stage.world.RemoveBody(body));
}

TEST(Shapes, FlushTilesAndTrianglesHaveNoBumps) {
  Stage tiles;
  Stage mesh;
  tiles.material.friction = mesh.material.friction = 0;
  for (int x = -10; x < 14; ++x) {
    for (int z = -1; z < 6; ++z)
      tiles.AddStatic(kCube, {.at = {1.0 * x, -0.5, 1.0 * z}});
  }
  mesh.AddStatic(GridMesh(70, 0.4));
  for (const Geometry& shape :
       std::vector<Geometry>{Sphere{0.25}, Box{{0.3, 0.25, 0.3}},
                             Capsule{0.15, 0.1}, Cylinder{0.3, 0.3, 0.25},
                             ConvexHull{BoxMesh({0.3, 0.25, 0.3}).vertices}}) {
    for (const double speed : {0.7, 9.0}) {
      ExpectSmoothSlide(tiles, shape, {speed, 0, speed / 5});
      ExpectSmoothSlide(mesh, shape, {speed, 0, speed / 5});
    }
  }
}

TEST(Shapes, PlanarTilesAndPolylinesHaveNoBumps) {
  Stage tiles({.planar = true});
  Stage line({.planar = true});
  tiles.material.friction = line.material.friction = 0;
  Polyline ground;
  for (int x = -10; x < 14; ++x) {
    tiles.AddStatic(kCube, {.at = {1.0 * x, -0.5, 0}});
    ground.points.push_back({1.0 * x, 0, 0});
  }
  line.AddStatic(ground);
  for (const Geometry& shape : std::vector<Geometry>{
           Sphere{0.25}, Box{{0.3, 0.25}}, Capsule{0.15, 0.1}}) {
    ExpectSmoothSlide(tiles, shape, {6, 0, 0});
    ExpectSmoothSlide(line, shape, {6, 0, 0});
  }
}

TEST(Shapes, MeshesStackOnEachOther) {
  Stage stage;
  stage.AddStatic(GridMesh(8, 1));
  BodyId top{};
  for (int i = 0; i < 3; ++i)
    top = stage.Add(BoxMesh({0.5, 0.25, 0.5}),
                    {.at = {0.05 * i, 0.5 + 0.7 * i, 0},
                     .rotation = Turn(kAxisY, 0.4 * i)});
  stage.Run(240);
  EXPECT_LT(Norm(stage.Position(top) - Vector3{0.1, 1.25, 0}), 0.03);
  EXPECT_TRUE(stage[top].sleeping);
}

TEST(Shapes, KinematicMeshCarriesItsLoad) {
  Stage stage;
  stage.AddKinematic(GridMesh(8, 1), {.velocity = {1, 0.5, 0}});
  const BodyId cube = stage.Add(kCube, {.at = {0, 0.5, 0}});
  stage.Run(120);
  EXPECT_LT(Norm(stage.Velocity(cube) - Vector3{1, 0.5, 0}), 0.005);
}

TEST(Shapes, BallsThatOverfillABoxPressEvenly) {
  Stage stage({.disable_sleeping = true});
  for (const Vector3& axis : {kAxisX, kAxisY, kAxisZ}) {
    for (const double side : {-2.0, 2.0})
      stage.AddStatic(Box{Vector3{3, 3, 3} - axis * 2.5}, {.at = axis * side});
  }
  std::vector<BodyId> balls;
  for (const double x : {-1.0, 0.0, 1.0}) {
    for (const double y : {-1.0, 0.0, 1.0}) {
      for (const double z : {-1.0, 0.0, 1.0})
        balls.push_back(
            stage.Add(Sphere{0.3}, {.at = {x + 0.03 * y, y, z + 0.02 * x}}));
    }
  }
  for (int tick = 0; tick < 300; ++tick) {
    const Shape grown = stage.Make(Sphere{0.3 + 0.001 * tick});
    for (const BodyId ball : balls) {
      ColliderDefinition collider = stage.ColliderOf(ball);
      collider.shape = grown;
      Must(stage.world.UpdateCollider(collider));
    }
    stage.Run(1);
  }
  stage.Run(180);
  for (const BodyId ball : balls) {
    const Vector3 at = stage.Position(ball);
    EXPECT_LT(std::max({std::abs(at.x), std::abs(at.y), std::abs(at.z)}), 1.1);
    EXPECT_LT(Norm(stage.Velocity(ball)), 0.05);
  }
}

TEST(Shapes, ScaleStretchesAndMirrors) {
  Stage stage;
  const Shape wedge = Must(
      Shape::Create(ConvexHull{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                    {.scale = {-4, 2, 3}}));
  const MassProperties mass = Must(stage.world.GetMass(stage.Add(wedge)));
  EXPECT_NEAR(mass.mass, 4, 1e-4);
  EXPECT_NEAR(mass.center_of_mass.x, -1, 1e-5);
  EXPECT_TRUE(
      Must(Shape::Create(Sphere{1}, {.scale = {1, 2, 1}})).approximated());
}

TEST(Shapes, LandingOnASeamIsLikeLandingOnAFace) {
  for (const Geometry& shape : {Geometry(kCube), Geometry(Sphere{0.5})}) {
    Stage stage;
    for (const double x : {-2, 2}) {
      for (const double z : {-2, 2})
        stage.AddStatic(Box{{2, 0.5, 2}}, {.at = {x, -0.5, z}});
    }
    const BodyId body = stage.Add(shape, {.at = {0.03, 4, -0.02}});
    stage.Run(120);
    EXPECT_LT(Norm(stage.Position(body) - Vector3{0.03, 0.5, -0.02}), 0.01)
        << shape.index();
  }
}

}  // namespace
}  // namespace physd
