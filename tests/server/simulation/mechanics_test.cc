// Terrain edits, water, blasts, drives, attachments and warnings, through
// commands and frames.
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/formats/scene_writer.h"
#include "server/sim/describe.h"
#include "tests/server/simulation/simulation_test.h"
#include "tests/server/simulation/subscriber.h"

namespace physd::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Mechanics : public SimulationTest {
 protected:
  // Collider 1 and collider 2 share a flat, named height field.
  void LoadTerrain(int side) {
    v1::Scene scene = Parse<v1::Scene>(
        SceneBody(1, "shape_name: 'hills'", "type: BODY_TYPE_STATIC") +
        SceneBody(2, "shape_name: 'hills'",
                  "type: BODY_TYPE_STATIC" + At(0, -50)) +
        SceneBody(3, kBall, "position { x: 4 y: 0.5 z: 4 }"));
    v1::HeightField& field =
        *(*scene.mutable_shapes())["hills"].mutable_height_field();
    field.set_columns(side);
    field.set_rows(side);
    field.mutable_heights()->Resize(side * side, 0);
    v1::CreateWorldResponse loaded;
    simulation = server::LoadScene(scene, loaded, context).value();
  }

  v1::ApplyCommandsResponse Run(const std::string& commands) {
    v1::ApplyCommandsResponse response;
    EXPECT_EQ(
        simulation->Apply(Parse<v1::ApplyCommandsRequest>(commands), response),
        absl::OkStatus());
    return response;
  }

  void Publish(Subscriber& subscriber) {
    PublishChanges(model(), [&](const auto& tick) { subscriber.Follow(tick); });
  }
};

TEST_F(Mechanics, AnEditOfALargeTerrainSendsOnlyItsRectangle) {
  LoadTerrain(1025);
  const auto builds = context.shapes->build_count();
  Subscriber subscriber(model(), "");
  Run("commands { edit_height_field { id: 1 column: 500 row: 7 columns: 5 "
      "rows: 1 heights: [1, 2, 3, 4, 5] } }");
  Publish(subscriber);
  EXPECT_LT(subscriber.Read().ByteSizeLong(), 120);
  EXPECT_EQ(subscriber.mirror().colliders.at(1).shape().height_field().heights(
                7 * 1025 + 504),
            5);
  EXPECT_EQ(subscriber.mirror().colliders.at(2).shape_name(), "hills");
  EXPECT_EQ(context.shapes->build_count(), builds);
}

TEST_F(Mechanics, MergedEditsReachMirrorsAndOutlastSnapshots) {
  for (const char* interest : {"", "region { radius: 20 }"}) {
    LoadTerrain(40);
    Subscriber subscriber(model(), interest);
    for (int i = 0; i < 400; ++i) {
      Run(absl::StrCat(
          "commands { edit_height_field { id: 1 column: ", i * 7 % 37,
          " row: ", i * 5 % 31, " columns: 2 rows: 1 ",
          i % 3 == 0 ? "materials: '\\001\\002'"
                     : absl::StrCat("heights: [", i * 0.001, ", 0.1]"),
          " } }"));
      Step();
      Publish(subscriber);
      if (i == 20) subscriber.Read();
    }
    Run("commands { remove_body { id: 2 } } commands { remove_shape { name: "
        "'hills' } }");
    Publish(subscriber);
    subscriber.Read();
    const std::string mirrored =
        subscriber.mirror().colliders.at(1).SerializeAsString();
    EXPECT_TRUE(mirrored == Subscriber(model(), interest)
                                .mirror()
                                .colliders.at(1)
                                .SerializeAsString());
    server::Simulation original = *simulation;
    Reload();
    EXPECT_TRUE(mirrored == Subscriber(model(), interest)
                                .mirror()
                                .colliders.at(1)
                                .SerializeAsString());
    for (int i = 0; i < 60; ++i) ASSERT_TRUE(original.Step(nullptr).ok());
    Step(60);
    EXPECT_EQ(simulation->StateHash(), original.StateHash());
  }
}

TEST_F(Mechanics, ABatchSeesItsOwnEditsAndAppliesNoneIfOneIsBad) {
  LoadTerrain(9);
  const std::string edit =
      "commands { edit_height_field { id: 1 columns: 1 rows: 1 heights: 3 } }";
  EXPECT_TRUE(
      Refused(Apply(edit + "commands { edit_height_field { id: 1 column: 9 "
                           "columns: 1 rows: 1 heights: 3 } }"),
              kInvalid, "commands[1].edit_height_field.columns"));
  EXPECT_EQ(model()
                .world()
                .GetCollider(ColliderId{1})
                ->shape.Heights({0, 0, 1, 1})[0],
            0);
  Run(edit + "commands { update_collider { id: 1 friction: 0.1 } }");
  Run("commands { update_collider { id: 1 scale { x: 2 y: 2 z: 2 } } }");
  EXPECT_EQ(model()
                .world()
                .GetCollider(ColliderId{1})
                ->shape.Heights({0, 0, 1, 1})[0],
            3);
}

TEST_F(Mechanics, MirrorsKnowHowFarABodyIsUnder) {
  Load(SceneBody(1, "shape { plane {} } water { density: 2000 }",
                 "type: BODY_TYPE_STATIC") +
       SceneBody(2, kBall));
  Subscriber subscriber(model(), "bodies: 2");
  for (const double share : {0.5, 0.0}) {
    Step();
    Publish(subscriber);
    subscriber.Read();
    EXPECT_NEAR(subscriber.mirror().bodies.at(2).submersion().share(), share,
                0.001);
    EXPECT_EQ(Subscriber(model(), "").mirror().bodies.at(2).has_submersion(),
              share > 0);
    Run("commands { teleport { id: 2 position { y: 9 } } }");
  }
}

TEST_F(Mechanics, ABlastListsWhatItHit) {
  Load(kNoGravity + SceneBody(1, kCube, At(2, 0)) +
       SceneBody(2, kCube, At(9, 0)));
  const v1::CommandResult result =
      Run("commands { blast { radius: 3 impulse_per_area: 100 } }").results(0);
  ASSERT_EQ(result.blast_hits_size(), 1);
  EXPECT_EQ(result.blast_hits(0).body(), 1);
  EXPECT_NEAR(result.blast_hits(0).impulse().x(), 100, 1e-3);
  EXPECT_NEAR(model().world().GetState(BodyId{1})->linear_velocity.x, 100,
              1e-3);
}

TEST_F(Mechanics, OneCommandDrivesManyJointsWhichReportTheirAngles) {
  Load(kNoGravity + SceneBody(1, kBall, "group: 1") +
       SceneBody(2, kBall, "group: 1") +
       "joints { id: 1 body_b: 1 revolute {} } joints { id: 2 body_b: 2 "
       "spherical {} } joints { id: 3 body_a: 1 distance { limit { max: 9 } } "
       "}");
  const std::string drive =
      "commands { drive_joints { ids: [1, 2] targets: [0, 0, 0.6, 0.8, 0.6, 0, "
      "0, 0.8] strengths: [1, 0.5] } }";
  for (int i = 0; i < 120; ++i) {
    Run(drive);
    Step();
  }
  EXPECT_TRUE(model().world().idle());
  v1::Joint joint;
  server::DescribeWithLoad(model(), JointId{1}, &joint);
  EXPECT_NEAR(joint.state().angles().z(), 1.287, 0.002);
  server::DescribeWithLoad(model(), JointId{2}, &joint);
  EXPECT_NEAR(joint.state().angles().x(), 1.287, 0.002);
  EXPECT_TRUE(
      Refused(Apply("commands { drive_joints { ids: [1, 2] strengths: 1 } }"),
              kInvalid, "commands[0].drive_joints.strengths"));
  EXPECT_TRUE(Refused(
      Apply("commands { drive_joints { ids: [1, 2] strengths: [1, -1] } }"),
      kInvalid, "commands[0].drive_joints.strengths[1]"));
  EXPECT_TRUE(Refused(Apply("commands { drive_joints { ids: [1, 3] } }"),
                      kInvalid, "commands[0].drive_joints.ids[1]"));
  EXPECT_TRUE(Refused(Apply("commands { drive_joints { ids: 4 } }"), kNotFound,
                      "commands[0].drive_joints.ids[0]"));
}

TEST_F(Mechanics, APackedCommandSkipsOnlyTheIdsThatAreMissing) {
  Load(kNoGravity + SceneBody(1, kBall, "") +
       SceneBody(2, kBall, "type: BODY_TYPE_KINEMATIC" + At(5, 0)) +
       "joints { id: 1 body_b: 1 revolute {} }");
  const v1::ApplyCommandsResponse response =
      Run("skip_missing: true commands { drive_joints { ids: [9, 1] strengths: "
          "[1, 2] } } "
          "commands { set_kinematic_targets { ids: [9, 2] positions: [0, 0, 0, "
          "6, 0, 0] } }");
  Step();
  EXPECT_TRUE(response.results(0).skipped());
  EXPECT_TRUE(response.results(1).skipped());
  EXPECT_EQ(model()
                .world()
                .GetJoint(JointId{1})
                ->drive.value_or(JointDrive())
                .strength,
            2);
  EXPECT_NEAR(model().world().GetState(BodyId{2})->pose.position.x, 6, 1e-6);
}

TEST_F(Mechanics, ATeleportOfAPausedWorldShowsWhatIsAttached) {
  Load(SceneBody(1, kBall, "attachment { parent: 2 }" + At(1, 0)) +
       SceneBody(2, kBall));
  Subscriber subscriber(model(), "");
  Run("commands { teleport { id: 2 position { y: 9 } } }");
  Publish(subscriber);
  subscriber.Read();
  EXPECT_TRUE(Holds(subscriber.mirror().bodies.at(1),
                    "position { x: 1 y: 9 } attachment_state { offset { "
                    "position { x: 1 } } }"));
  EXPECT_TRUE(
      Refused(Apply("commands { set_kinematic_targets { ids: [1, 2] } }"),
              kWrongState, "commands[0].set_kinematic_targets.ids[1]"));
}

TEST_F(Mechanics, WhatCanDoNothingGetsAWarning) {
  Load(SceneBody(1, kBall, "type: BODY_TYPE_KINEMATIC") +
       SceneBody(2, kBall, "type: BODY_TYPE_KINEMATIC") +
       SceneBody(3, kBall, "type: BODY_TYPE_STATIC"));
  for (const auto& [command, warning] :
       std::vector<std::pair<std::string, std::string>>{
           {"add_joint { id: 5 body_a: 1 body_b: 2 fixed {} }",
            "joint 5: it holds nothing"},
           {"apply_impulse { id: 1 impulse { x: 1 } }",
            "body 1: an impulse does nothing"},
           {"apply_force { id: 3 force { x: 1 } }",
            "body 3: a force does nothing"},
           {"set_velocity { id: 3 linear { x: 1 } }",
            "body 3: a velocity does nothing"},
           {"update_body { id: 3 vehicle { wheels {} } }",
            "body 3: a vehicle does nothing"},
           {"update_body { id: 1 attachment { parent: 9 } }",
            "until there is a body 9"},
           {"update_body { id: 2 attachment { parent: 2 } }",
            "lead back to itself"},
           {"update_collider { id: 1 field {} }", "its field does nothing"},
           {"update_collider { id: 2 materials {} }",
            "its materials do nothing"}})
    EXPECT_THAT(Run("commands {" + command + "}").warnings(),
                ElementsAre(HasSubstr(warning)));
  EXPECT_THAT(Run("commands { add_body { id: 7 attachment { parent: 8 } } } "
                  "commands { add_body { id: 8 } }")
                  .warnings(),
              ElementsAre());
}

}  // namespace

}  // namespace physd::test
