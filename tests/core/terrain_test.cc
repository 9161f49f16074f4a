// Materials, holes and edits of height fields and meshes.
#include <algorithm>
#include <cmath>

#include "gtest/gtest.h"
#include "physd/errors.h"
#include "tests/core/actors.h"
#include "tests/core/measures.h"

namespace physd {
namespace {

constexpr uint32_t kTerrainSide = 65;

// Flat, with its cells' materials from material(column, row).
HeightField FlatTerrain(
    const std::function<uint8_t(uint32_t, uint32_t)>& material = {}) {
  HeightField field = {kTerrainSide, kTerrainSide,
                       std::vector<float>(kTerrainSide * kTerrainSide)};
  for (uint32_t cell = 0; material && cell < 64 * 64; ++cell)
    field.materials.push_back(material(cell % 64, cell / 64));
  return field;
}

const ColliderDefinition kGrassAndIce = {
    .friction_combine = CombineMode::kMinimum,
    .materials = {{"grass"}, {"ice", 0.1}, {.restitution = 1}}};

std::optional<QueryHit> LookDown(const World& world, double x, double z,
                                 std::optional<double> tick = {}) {
  const auto hits =
      Must(world.Query(RayCast{.origin = {x, 99, z},
                               .direction = {0, -1, 0},
                               .filter = {.exclude_dynamic = true}},
                       tick));
  return hits.empty() ? std::nullopt : std::optional(hits[0]);
}

TEST(Terrain, EachMaterialHasItsOwnFrictionAndIsNamed) {
  TriangleMesh mesh = GridMesh(64, 1);
  for (Vector3& vertex : mesh.vertices) vertex = vertex + Vector3{32, 0, 32};
  for (uint32_t i = 0; i < 2 * 64 * 64; ++i)
    mesh.materials.push_back(i / 2 / 64 / 16);
  for (const Geometry& ground : std::vector<Geometry>{
           FlatTerrain([](uint32_t, uint32_t row) { return row / 16; }),
           mesh}) {
    Stage stage;
    stage.AddStatic(ground, {.collider = kGrassAndIce});
    const BodyId on_grass = stage.Add(
        Box{{0.5, 0.1, 0.5}}, {.at = {5, 0.1, 8}, .velocity = {5, 0, 0}});
    const BodyId on_ice = stage.Add(
        Box{{0.5, 0.1, 0.5}}, {.at = {5, 0.1, 24}, .velocity = {5, 0, 0}});
    const BodyId crossing = stage.Add(
        Box{{0.1, 0.05, 0.1}}, {.at = {40, 0.05, 20}, .velocity = {0, 0, -5}});
    const BodyId ball = stage.Add(Sphere{0.2}, {.at = {5, 2.2, 40}});
    const BodyId person = AddPerson(stage, {50, 0.01, 24});
    double highest = 0;
    stage.Run(45);
    stage.Run(315, [&] {
      highest = std::max(highest, stage.Position(ball).y - 0.2);
    });
    EXPECT_NEAR(stage.Position(on_grass).x - 5, 2.12, 0.03);
    EXPECT_NEAR(stage.Position(on_ice).x - 5, 12.7, 0.1);
    EXPECT_NEAR(16 - stage.Position(crossing).z,
                (25 - 2 * 0.1 * kGravity * 4) / (2 * 0.6 * kGravity), 0.1);
    EXPECT_NEAR(highest, 0.5, 0.03);
    EXPECT_EQ(LookDown(stage.world, 3.5, 50.5)->material, 3);
    EXPECT_EQ(Must(stage.world.TouchesOf(on_ice)).at(0).material_a, 1);
    EXPECT_EQ(Must(stage.world.GetCharacterState(person)).ground_material, 1);
  }
}

TEST(Terrain, IceTakesACarsGrip) {
  Stage stage;
  stage.AddStatic(FlatTerrain([](uint32_t, uint32_t) { return 1; }),
                  {.collider = kGrassAndIce});
  const BodyId car = AddCar(stage, CarWheels(), {.at = {30, 0.5, 5}});
  Must(stage.world.SetVehicleInput(car, {.throttle = 1}));
  stage.Run(120);
  EXPECT_NEAR(stage.Velocity(car).z, 2 * 0.12 * kGravity, 0.1);
  EXPECT_EQ(Must(stage.world.GetVehicleState(car)).wheels[0].ground_material,
            1);
}

TEST(Terrain, APolylineHasMaterialsAndHolesToo) {
  Stage stage({.planar = true});
  stage.AddStatic(
      Polyline{{{0, 0}, {20, 0}, {22, 0}, {30, 0}}, false, {1, kHole, 0}},
      {.collider = kGrassAndIce});
  const BodyId sliding =
      stage.Add(Box{{0.5, 0.1}}, {.at = {1, 0.1, 0}, .velocity = {5, 0, 0}});
  const BodyId falling = stage.Add(Sphere{0.2}, {.at = {21, 1, 0}});
  stage.Run(360);
  EXPECT_NEAR(stage.Position(sliding).x - 1, 12.7, 0.1);
  EXPECT_LT(stage.Position(falling).y, -10);
}

TEST(Terrain, AHoleLetsThroughWhatFitsAndItsRimHoldsWhatDoesNot) {
  Stage stage;
  stage.AddStatic(FlatTerrain([](uint32_t column, uint32_t row) {
    return row == 10 && column % 10 == 0 ? kHole : 0;
  }));
  const BodyId small = stage.Add(Sphere{0.3}, {.at = {10.5, 1, 10.5}});
  const BodyId large = stage.Add(Sphere{0.7}, {.at = {20.5, 1, 10.5}});
  stage.Run(120);
  EXPECT_LT(stage.Position(small).y, -5);
  EXPECT_NEAR(stage.Position(large).y, std::sqrt(0.49 - 0.25), 0.01);
  EXPECT_FALSE(LookDown(stage.world, 10.5, 10.5));
  EXPECT_TRUE(LookDown(stage.world, 11.5, 10.5));
}

TEST(Terrain, AnEditWakesOnlyWhatIsOnItAndHistoryKeepsTheOldGround) {
  Stage stage({.history_seconds = 1});
  const ColliderId ground = stage.ColliderOf(stage.AddStatic(FlatTerrain())).id;
  const BodyId dug = stage.Add(kCube, {.at = {11, 0.5, 11}});
  const BodyId raised = stage.Add(kCube, {.at = {31, 0.5, 11}});
  const BodyId far = stage.Add(kCube, {.at = {20, 0.5, 11}});
  const BodyId car = AddCar(stage, CarWheels(), {.at = {40, 0.5, 40}});
  stage.Run(120);
  ASSERT_TRUE(stage.world.idle());
  Must(stage.world.EditHeightField(
      ground, {{10, 10, 3, 3}, std::vector<float>(9, -2)}));
  Must(stage.world.EditHeightField(ground,
                                   {{30, 10, 3, 3}, std::vector<float>(9, 2)}));
  stage.Run(1);
  EXPECT_LT(stage.Velocity(dug).y, -0.1);
  EXPECT_TRUE(stage[far].sleeping);
  EXPECT_TRUE(stage[car].sleeping);
  EXPECT_NEAR(LookDown(stage.world, 11, 11)->point.y, -2, 1e-4);
  EXPECT_NEAR(LookDown(stage.world, 11, 11, 119)->point.y, 0, 1e-4);
  Must(stage.world.EditHeightField(
      ground, {{35, 35, 10, 10}, {}, std::vector<uint8_t>(100, kHole)}));
  stage.Run(120);
  EXPECT_NEAR(stage.Position(dug).y, -1.5, 0.01);
  EXPECT_NEAR(stage.Position(raised).y, 2.5, 0.01);
  EXPECT_LT(stage.Position(car).y, -10);
  EXPECT_TRUE(stage[far].sleeping);
}

// That is what lets a snapshot hold only the samples.
TEST(Terrain, AnEditedFieldEqualsOneThatIsBuiltWhole) {
  Draws draws(3);
  const ShapeOptions options = {.scale = {0.5, 2, -0.7}};
  const Shape original = Must(Shape::Create(
      HeightField{150, 90, std::vector<float>(150 * 90)}, options));
  Shape edited = original;
  for (int round = 0; round < 60; ++round) {
    HeightFieldEdit edit = {{static_cast<uint32_t>(draws.Below(140)),
                             static_cast<uint32_t>(draws.Below(80)),
                             1U + draws.Below(9), 1U + draws.Below(9)}};
    for (uint32_t i = 0; i < edit.area.columns * edit.area.rows; ++i) {
      if (round % 3 != 0)
        edit.heights.push_back(static_cast<float>(draws.Between(-0.3, 0.3)));
      if (round % 3 != 1)
        edit.materials.push_back(draws.Below(8) == 0 ? kHole : draws.Below(3));
    }
    edited = Must(edited.Edited(edit));
  }
  const auto play = [&](const Shape& shape) {
    Stage stage;
    stage.AddStatic(shape, {.collider = kGrassAndIce});
    for (int i = 0; i < 200; ++i)
      stage.Add(i % 2 == 0 ? Geometry(Sphere{0.3}) : kCube,
                {.at = {i % 20 * 3.5 + 2, 2, std::floor(i / 20.0) * -6 - 2},
                 .velocity = {1, -8, 1}});
    stage.Run(60);
    return stage.world.StateHash();
  };
  const HeightField whole = {150, 90, edited.Heights({0, 0, 150, 90}),
                             edited.Materials({0, 0, 149, 89})};
  EXPECT_EQ(play(edited), play(Must(Shape::Create(whole, options))));
  EXPECT_NE(play(edited), play(original));
  EXPECT_EQ(original.Heights({0, 0, 150, 90}), std::vector<float>(150 * 90));
}

TEST(Terrain, ABadEditNamesItsField) {
  const Shape field = Must(Shape::Create(FlatTerrain()));
  EXPECT_EQ(FieldOf(field.Edited({{64, 0, 2, 1}, {1, 1}}).status()), "columns");
  EXPECT_EQ(FieldOf(field.Edited({{0, 64, 1, 1}, {}, {1}}).status()), "rows");
  EXPECT_EQ(FieldOf(field.Edited({{0, 0, 2, 2}, {1}}).status()), "heights");
  EXPECT_EQ(FieldOf(field.Edited({{0, 0, 1, 1}, {NAN}}).status()),
            "heights[0]");
  EXPECT_EQ(
      FieldOf(Must(Shape::Create(kCube)).Edited({{0, 0, 1, 1}, {1}}).status()),
      "id");
}

}  // namespace

}  // namespace physd
