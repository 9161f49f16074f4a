// Surfaces that lie in one plane are one surface, whatever they belong to.
#include <algorithm>
#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

enum Floor {
  kStaticTiles,
  kMergedBlocks,
  kDynamicCompound,
  kWeldedBodies,
  kLooseBodies,
  kRisingTiles,
  kTurningTiles,
  kFloorCount
};

constexpr Vector3 kTile = {0.5, 0.25, 2};
constexpr double kTurnRate = 0.1;

// Its top is at y = 0, from x = -0.5 to 7.5.
void AddFloor(Floor kind, Stage& stage) {
  stage.AddStatic(
      Box{{50, 1, 50}},
      {.at = {0, kind == kRisingTiles || kind == kTurningTiles ? -5 : -1.5,
              0}});
  ColliderDefinition tile = {.shape = stage.Make(Box{kTile}), .friction = 0};
  BodyDefinition compound;
  TriangleMesh merged;
  BodyId last{};
  for (int i = 0; i < 8; ++i) {
    const Vector3 at = {1.0 * i, -kTile.y, 0};
    const TriangleMesh block = BoxMesh(kTile);
    for (const uint32_t index : block.indices)
      merged.indices.push_back(index + 8 * i);
    for (const Vector3& vertex : block.vertices)
      merged.vertices.push_back(vertex + at);
    compound.colliders.push_back(tile);
    compound.colliders.back().pose.position = at;
    const Vector3 spin = kAxisY * kTurnRate;
    if (kind == kStaticTiles) stage.AddStatic(tile.shape, {.at = at});
    if (kind == kRisingTiles)
      stage.AddKinematic(tile.shape, {.at = at, .velocity = {0, 0.01, 0.1}});
    if (kind == kTurningTiles) {
      Must(stage.world.AddBody(
          {.angular_velocity = spin,
           .properties = {.type = BodyType::kKinematic,
                          .mass = {.center_of_mass = Vector3()}},
           .colliders = {compound.colliders.back()}}));
    }
    if (kind != kWeldedBodies && kind != kLooseBodies) continue;
    const BodyId body = stage.Add(tile.shape, {.at = at, .collider = tile});
    if (kind == kWeldedBodies && i > 0)
      stage.Join({.body_a = last,
                  .body_b = body,
                  .frame_a = {kAxisX},
                  .kind = FixedJoint()});
    last = body;
  }
  if (kind == kMergedBlocks) stage.AddStatic(merged);
  if (kind == kDynamicCompound) Must(stage.world.AddBody(compound));
}

// With no friction, a slider on one plane keeps its speed and its height.
TEST(FlushSurfaces, AreOneSurface) {
  const std::vector<Geometry> sliders = {
      Box{{0.25, 0.25, 0.25}},
      Box{{1.2, 0.25, 2.5}},
      Sphere{0.25},
      Cylinder{0.25, 0.25, 0.25},
      ConvexHull{BoxMesh({0.25, 0.25, 0.25}).vertices},
      BoxMesh({0.25, 0.25, 0.25})};
  for (int kind = 0; kind < kFloorCount; ++kind) {
    for (size_t slider = 0; slider < sliders.size(); ++slider) {
      for (const auto& [rate, speed] :
           {std::pair(60, 1.0), {60, 5.0}, {20, 5.0}, {60, 20.0}}) {
        SCOPED_TRACE(testing::Message()
                     << "floor " << kind << ", slider " << slider << ", "
                     << rate << " Hz, " << speed << " m/s");
        Stage stage({.tick_rate_hz = 1.0 * rate});
        stage.material = {.density = 20, .friction = 0};
        AddFloor(static_cast<Floor>(kind), stage);
        const BodyId body =
            stage.Add(sliders[slider], {.at = {1, 0.252, 0.13}});
        stage.Run(rate / 4);
        Must(stage.world.SetVelocity(body, kAxisX * speed, {}));
        double hop = 0;
        stage.Run(static_cast<int>((speed > 1 ? 5 : 2) * rate / speed), [&] {
          hop = std::max(hop, std::abs(stage.Velocity(body).y));
        });
        EXPECT_TRUE(hop < 0.05 &&
                    std::abs(stage.Velocity(body).x - speed) < 0.01 * speed)
            << hop << " " << stage.Velocity(body).x;
      }
    }
  }
}

TEST(FlushSurfaces, ARealStepOrARisingTileStillStopsASlider) {
  for (const BodyType type :
       {BodyType::kStatic, BodyType::kKinematic, BodyType::kDynamic}) {
    Stage stage;
    stage.material.friction = 0;
    stage.AddFloor();
    const double height = type == BodyType::kKinematic ? -0.15 : 0.02;
    stage.Add(Box{{2, 0.02, 2}},
              {.at = {3, height, 0},
               .velocity = kAxisY * (height < 0 ? 0.3 : 0),
               .properties = {.type = type, .mass = {.mass = 1000}}});
    const BodyId slab = stage.Add(Box{{0.5, 0.1, 0.5}},
                                  {.at = {0, 0.1, 0}, .velocity = {1, 0, 0}});
    stage.Run(40);
    EXPECT_LT(stage.Position(slab).x, 0.52);
  }
}

TEST(FlushSurfaces, ASlabRestsOnThePeaksOfRoughGround) {
  Stage stage;
  stage.AddStatic(GridMesh(24, 0.25, [](double x, double z) {
    return 0.01 * std::sin(91 * x + 57 * z * z);
  }));
  const BodyId slab = stage.Add(Box{{2, 0.1, 2}}, {.at = {0, 0.12, 0}});
  stage.Run(120);
  EXPECT_NEAR(stage.Position(slab).y, 0.11, 0.001);
  EXPECT_TRUE(stage[slab].sleeping);
}

// The planes of the triangles under a slab's rim pass above its centre.
TEST(FlushSurfaces, ThinSlabsRestOnRoughGroundWhereverTheyLie) {
  Stage stage;
  stage.AddStatic(GridMesh(80, 0.25, [](double x, double z) {
    return 0.01 * std::sin(91 * x + 57 * z * z);
  }));
  std::vector<BodyId> slabs;
  for (int i = 0; i < 9; ++i) {
    const int row = i / 3;
    slabs.push_back(stage.Add(Box{{2, 0.05, 2}},
                              {.at = {6.1 * (i % 3 - 1), 0.07, 6.3 * (row - 1)},
                               .rotation = Turn(kAxisY, 0.3 * i)}));
  }
  stage.Run(120);
  for (const BodyId slab : slabs) {
    EXPECT_NEAR(stage.Position(slab).y, 0.06, 0.001);
    EXPECT_TRUE(stage[slab].sleeping);
  }
}

TEST(FlushSurfaces, ABallLiesStillBetweenSpinningRollers) {
  Stage stage;
  stage.material.friction = 0;
  for (const double x : {-0.55, 0.55}) {
    stage.AddKinematic(Cylinder{0.5, 0.5, 2},
                       {.at = {x, 0, 0},
                        .rotation = Turn(kAxisX, kHalfTurn / 2),
                        .spin = {0, 0, 40}});
  }
  const double height = std::sqrt(0.8 * 0.8 - 0.55 * 0.55);
  const BodyId ball = stage.Add(Sphere{0.3}, {.at = {0, height, 0}});
  stage.Run(120, [&] { ASSERT_NEAR(stage.Position(ball).y, height, 0.002); });
}

// On a mesh that is this smooth, patches come from clipping alone.
TEST(Flush, ALogRollsDownAFineCurvedMeshWithoutSinkingOrGainingEnergy) {
  const auto height = [](double x, double /*z*/) { return 0.02 * x * x; };
  Stage stage;
  stage.AddStatic(GridMesh(80, 0.2, height));
  ConvexHull log;
  for (int i = 0; i < 24; ++i) {
    const double angle = i * kHalfTurn / 12;
    for (const double z : {-1.0, 1.0})
      log.points.push_back({0.3 * std::cos(angle), 0.3 * std::sin(angle), z});
  }
  const BodyId body =
      stage.Add(log, {.at = {-6, 1.12, 0}, .rotation = Turn(kAxisY, 0.3)});
  double farthest = -6;
  stage.Run(400, [&] {
    const Vector3 at = stage.Position(body);
    farthest = std::max(farthest, at.x);
    ASSERT_GT(at.y - height(at.x, 0), 0.292);
    ASSERT_LT(
        at.y + 0.5 * Dot(stage.Velocity(body), stage.Velocity(body)) / kGravity,
        1.121);
  });
  EXPECT_GT(farthest, 0);
}

}  // namespace

}  // namespace physd
