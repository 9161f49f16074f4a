// Shapes are built ahead of the commands, queries and steps that need them.
#include "server/sim/shape_builds.h"

#include "absl/strings/str_join.h"
#include "server/sim/queries.h"
#include "tests/server/simulation/simulation_test.h"

namespace physd::test {
namespace {

using server::ShapeBuilds;

std::string Terrain(int peak) {
  return absl::StrCat(
      " shape { height_field { columns: 2 rows: 2 heights: [0, 0, 0, ", peak,
      "] } } ");
}

std::string Scaled(int x) {
  return absl::StrCat(" scale { x: ", x, " y: 1 z: 1 } ");
}

std::string Do(const std::string& kind, const std::string& fields,
               const std::string& more = "") {
  return absl::StrCat(" commands { ", kind, " { ", fields, " } ", more, " } ");
}

class BuildingAhead : public SimulationTest {
 protected:
  void SetUp() override { Load(scene); }

  uint64_t builds() const { return context.shapes->build_count(); }

  // Takes the steps, in which no shape may be built and no batch refused.
  void ExpectStepsBuildNothing(int count) {
    const uint64_t before = builds();
    for (int i = 0; i < count; ++i) {
      simulation->ApplyDueBatches([](const server::LogEntry& entry) {
        EXPECT_FALSE(std::get<server::DueBatch>(entry.what).refused);
      });
      Step();
    }
    EXPECT_EQ(builds(), before);
    EXPECT_EQ(simulation->queue().bytes(), 0);
  }

  const std::string scene =
      "shapes { key: 'ball' value { sphere { radius: 1 } } }"
      "bodies { id: 1 type: BODY_TYPE_STATIC colliders { id: 1" +
      Terrain(1) + Scaled(2) + "} colliders { id: 2 shape_name: 'ball'" +
      Scaled(2) + "} }";

  // Each needs a new shape, and most depend on those before them.
  const std::vector<std::string> commands = {
      Do("update_collider", "id: 1" + Scaled(3)),
      Do("update_collider", "id: 1" + Terrain(2)),
      Do("update_collider", "id: 1", "restore_defaults { paths: 'scale' }"),
      Do("add_shape", "name: 'hill'" + Terrain(3)),
      Do("add_collider", "id: 3 body_id: 1 shape_name: 'hill'" + Scaled(4)),
      Do("update_collider", "id: 3" + Scaled(5)),
      Do("update_collider", "id: 2 shape_name: 'hill'"),
      Do("add_body", "colliders { shape_name: 'ball'" + Scaled(6) + "}"),
      Do("add_body", "colliders {" + kCube + "}")};
};

TEST_F(BuildingAhead, ABatchFindsAllItsShapesReady) {
  const auto request =
      Parse<v1::ApplyCommandsRequest>(absl::StrJoin(commands, ""));
  const uint64_t before = builds();
  ShapeBuilds shapes = ShapeBuilds::For(model(), request.commands());
  EXPECT_GT(shapes.seconds(), 0);
  EXPECT_EQ(builds(), before);
  shapes.Run();
  EXPECT_EQ(builds(), before + commands.size());
  EXPECT_EQ(Apply(request), absl::OkStatus());
  EXPECT_EQ(builds(), before + commands.size());
}

TEST_F(BuildingAhead, WhatIsBuiltCostsNothingAndStaysBuilt) {
  const auto request = Parse<v1::ApplyCommandsRequest>(
      Do("update_collider", "id: 1 friction: 1") + Do("wake_body", "id: 1") +
      Do("add_body", "colliders { shape_name: 'ball'" + Scaled(2) + "}"));
  const ShapeBuilds shapes = ShapeBuilds::For(model(), request.commands());
  EXPECT_EQ(shapes.seconds(), 0);
  ASSERT_EQ(Apply(Do("update_collider", "id: 2" + Scaled(7))),
            absl::OkStatus());
  Step(2);
  const uint64_t before = builds();
  EXPECT_EQ(Apply(request), absl::OkStatus());
  EXPECT_EQ(builds(), before);
}

TEST_F(BuildingAhead, AFailureIsFoundReadyToo) {
  for (const std::string& bad : {std::string("scale { x: nan y: 1 z: 1 }"),
                                 std::string("shape { sphere {} }")}) {
    const auto request =
        Parse<v1::ApplyCommandsRequest>(Do("update_collider", "id: 1 " + bad));
    const absl::Status unprepared = Apply(request);
    EXPECT_EQ(unprepared.code(), kInvalid);
    ShapeBuilds shapes = ShapeBuilds::For(model(), request.commands());
    shapes.Run();
    const uint64_t before = builds();
    EXPECT_EQ(Apply(request), unprepared);
    EXPECT_EQ(builds(), before);
  }
}

TEST_F(BuildingAhead, AShapePastALimitIsNotBuilt) {
  model().set_limits({.triangles = 4});
  const auto request = Parse<v1::ApplyCommandsRequest>(
      Do("update_collider", "id: 1" + Terrain(2)));
  EXPECT_EQ(ShapeBuilds::For(model(), request.commands()).seconds(), 0);
  EXPECT_TRUE(absl::IsResourceExhausted(Apply(request)));
}

TEST_F(BuildingAhead, QueriesFindTheirShapesReady) {
  const auto request = Parse<v1::QueryWorldRequest>(
      "queries { overlap { shape_name: 'ball' } }"
      "queries { shape_cast { direction { y: -1 }" +
      kCube + "} }");
  const uint64_t before = builds();
  ShapeBuilds shapes = ShapeBuilds::For(model(), request);
  shapes.Run();
  v1::QueryWorldResponse response;
  EXPECT_EQ(builds(), before + 2);
  EXPECT_EQ(Answer(model(), request, response, [] { return false; }),
            absl::OkStatus());
  EXPECT_EQ(builds(), before + 2);
}

TEST_F(BuildingAhead, QueuedBatchesHoldTheirShapes) {
  for (const bool reloaded : {false, true}) {
    Load(scene);
    for (size_t i = 0; i < commands.size(); ++i) {
      const auto request = Parse<v1::ApplyCommandsRequest>(
          absl::StrCat(commands[i], "tick: ", 2 + i / 2));
      ShapeBuilds shapes = simulation->ShapesFor(request);
      shapes.Run();
      ASSERT_EQ(Apply(request), absl::OkStatus());
    }
    if (reloaded) Reload();
    ExpectStepsBuildNothing(10);
  }
}

TEST_F(BuildingAhead, AScriptHoldsItsShapesUntilTheirTick) {
  std::string script;
  for (size_t i = 0; i < commands.size(); ++i)
    script.insert(0, absl::StrCat(" script { tick: ", i + 1, commands[i], "}"));
  Load(scene + script);
  const size_t held = context.shapes->size();
  ExpectStepsBuildNothing(10);
  EXPECT_LT(context.shapes->size(), held);
}

}  // namespace
}  // namespace physd::test
