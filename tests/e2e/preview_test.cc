#include "tests/e2e/preview.h"

#include <csignal>

namespace physd::e2e {
namespace {

// A glTF node that is a falling ball.
json BallNode(const std::string& name, double x, double mass = 1) {
  return {{"name", name},
          {"translation", {x, 50, 0}},
          {"extensions",
           {{"KHR_physics_rigid_bodies",
             {{"motion", {{"mass", mass}}},
              {"collider", {{"geometry", {{"shape", 0}}}}}}}}}};
}

json GroupNode(const std::string& name, int child) {
  return {{"name", name}, {"children", json::array({child})}};
}

json Gltf(const std::vector<json>& nodes,
          const std::vector<double>& radii = {0.5}) {
  json file = {{"asset", {{"version", "2.0"}}}, {"nodes", nodes}};
  for (double radius : radii) {
    file["extensions"]["KHR_implicit_shapes"]["shapes"].push_back(
        {{"type", "sphere"}, {"sphere", {{"radius", radius}}}});
  }
  return file;
}

json BallBody(const std::string& name, int id) {
  return {
      {"id", id},
      {"name", name},
      {"position", {{"x", 3 * id}, {"y", 50}}},
      {"colliders", json::parse(R"([{"shape": {"sphere": {"radius": 1}}}])")}};
}

json SceneOf(const std::vector<json>& bodies) { return {{"bodies", bodies}}; }

using Previewing = PreviewTest;

TEST_F(Previewing, AnInsertionLeavesTheOtherBodiesAlone) {
  Start("level.gltf", Gltf({BallNode("a", 0), BallNode("b", 3)}));
  Step(30);
  const std::string before = BodyOf(1).DebugString() + BodyOf(2).DebugString();
  EXPECT_EQ(
      Save(Gltf({BallNode("new", 6), BallNode("a", 0), BallNode("b", 3)})),
      "world: 1 add_body\n");
  EXPECT_EQ(BodyOf(1).DebugString() + BodyOf(2).DebugString(), before);
  EXPECT_EQ(BodiesNamed("new").at(0).position().y(), 50);
  EXPECT_EQ(Save(Gltf({BallNode("new", 6), BallNode("b", 3)})),
            "world: 1 remove_body\n");
  EXPECT_TRUE(BodiesNamed("a").empty());
}

TEST_F(Previewing, ReorderedNodesAndShapesAreNoChange) {
  Start("level.gltf", Gltf({BallNode("a", 0), BallNode("b", 3)}));
  Step(30);
  const std::string before = StateHash();
  json reordered = Gltf({BallNode("b", 3), BallNode("a", 0)}, {9, 0.5});
  for (json& node : reordered["nodes"])
    node["extensions"]["KHR_physics_rigid_bodies"]["collider"]["geometry"]
        ["shape"] = 1;
  EXPECT_EQ(Save(reordered), "world: no change\n");
  EXPECT_EQ(StateHash(), before);
}

TEST_F(Previewing, EqualNamesAreToldApartByTheirParents) {
  Start("level.gltf", Gltf({GroupNode("left", 1), BallNode("ball", 0),
                            GroupNode("right", 3), BallNode("ball", 3)}));
  // Each moves to where the other was, and takes its index.
  EXPECT_EQ(
      Save(Gltf({GroupNode("right", 1), BallNode("ball", 0), BallNode("x", 9),
                 BallNode("ball", 3), GroupNode("left", 3)})),
      "world: 1 add_body, 2 update_body\n");
  EXPECT_EQ(BodyOf(2).position().x(), 3);
  EXPECT_EQ(BodyOf(4).position().x(), 0);
}

TEST_F(Previewing, EqualPathsAreToldApartByPlaceAndContent) {
  Start("level.gltf", Gltf({BallNode("ball", 0), BallNode("ball", 3),
                            BallNode("ball", 6, 7)}));
  Step(30);
  const v1::Body fallen = BodyOf(2);
  // The third moves, a fourth comes, the second gains mass, and all are
  // renumbered.
  EXPECT_EQ(Save(Gltf({BallNode("ball", 12), BallNode("ball", 9, 7),
                       BallNode("ball", 3, 5), BallNode("ball", 0)})),
            "world: 1 add_body, 2 update_body\n");
  EXPECT_EQ(BodyOf(1).position().y(), fallen.position().y());
  EXPECT_EQ(BodyOf(2).mass(), 5);
  EXPECT_EQ(BodyOf(2).position().y(), fallen.position().y());
  EXPECT_EQ(BodyOf(2).linear_velocity().y(), fallen.linear_velocity().y());
  EXPECT_EQ(BodyOf(3).position().x(), 9);
  EXPECT_EQ(BodyOf(3).position().y(), 50);
  EXPECT_EQ(BodyOf(3).linear_velocity().y(), 0);
}

TEST_F(Previewing, ABrokenFileLeavesTheWorldAsItWas) {
  json scene = SceneOf({BallBody("a", 1)});
  Start("level.json", scene);
  Step(30);
  const std::string before = StateHash();
  WriteFile(file_, scene.dump().substr(0, 40));
  EXPECT_TRUE(preview_->AwaitError("not valid JSON"));
  std::filesystem::remove(folder_ / file_);
  EXPECT_TRUE(preview_->AwaitError("No such file"));
  WriteFile(file_, SceneOf({BallBody("b", 2), {{"mass", -1}}}).dump());
  EXPECT_TRUE(preview_->AwaitError("level.json: bodies[1].mass"));
  EXPECT_EQ(StateHash(), before);

  scene["bodies"].push_back(BallBody("b", 2));
  EXPECT_EQ(Save(scene), "world: 1 add_body\n");
  EXPECT_EQ(BodyOf(2).name(), "b");
}

// What the viewer shows of a broken save.
std::string FaultLabel(const Client& client, const std::string& world) {
  v1::GetWorldRequest request;
  request.set_name(world);
  const auto found = client.GetWorld(request);
  if (!found.ok()) return "";
  const auto& labels = found->world().labels();
  return labels.contains("preview-error") ? labels.at("preview-error") : "";
}

TEST_F(Previewing, ALabelNamesTheFaultUntilTheFileIsMended) {
  const auto names_the_mass = [&] {
    return FaultLabel(client_, kWorld)
        .starts_with("level.json: bodies[0].mass");
  };
  Start("level.json", SceneOf({BallBody("a", 1)}));
  EXPECT_EQ(FaultLabel(client_, kWorld), "");
  WriteFile(file_, R"({"bodies": [{"mass": -1}]})");
  EXPECT_TRUE(Eventually(names_the_mass)) << FaultLabel(client_, kWorld);

  Succeed({"delete", kWorld});
  EXPECT_THAT(preview_->ReadLine(), HasSubstr("made again"));
  EXPECT_TRUE(Eventually(names_the_mass)) << FaultLabel(client_, kWorld);

  Save(SceneOf({BallBody("b", 2)}));
  EXPECT_TRUE(Eventually([&] { return FaultLabel(client_, kWorld).empty(); }));
}

TEST_F(Previewing, ALongFaultIsCutBetweenCharacters) {
  Start(std::string(200, 'a') + ".json", SceneOf({}));
  std::string key;
  for (int i = 0; i < 30; ++i) key += "\u20ac";
  WriteFile(file_, json({{key, 1}}).dump());
  EXPECT_TRUE(Eventually([&] {
    return FaultLabel(client_, kWorld).ends_with("\u20ac...");
  })) << FaultLabel(client_, kWorld);
}

TEST_F(Previewing, ABufferThatChangesAloneIsNoticed) {
  WriteFile("level.bin", TriangleBuffer(2));
  Start("level.gltf", json::parse(TriangleGltf("level.bin")),
        {"--meshes-as-static"});
  WriteFile("level.bin", TriangleBuffer(4));
  EXPECT_EQ(preview_->ReadLine(),
            "world: 1 update_collider, 1 add_shape, 1 remove_shape\n");
  EXPECT_THAT(
      Succeed(
          {"query", kWorld,
           R"({"ray_cast": {"origin": {"y": 5}, "direction": {"y": -1}}})"}),
      HasSubstr("distance 1.000"));
}

TEST_F(Previewing, WhatTheWorldLostComesBackOnlyWhenEdited) {
  json scene = SceneOf({BallBody("a", 1), BallBody("b", 2)});
  scene["joints"].push_back(
      {{"body_a", 1}, {"body_b", 2}, {"fixed", json::object()}});
  Start("level.json", scene);
  Apply(
      "commands {remove_body {id: 1}} commands {add_body {id: 3 name: "
      "'guest'}}");
  scene["bodies"].push_back(BallBody("c", 3));
  EXPECT_EQ(Save(scene), "world: 1 add_body\n");
  EXPECT_EQ(BodyOf(3).name(), "guest");
  scene["bodies"][0]["mass"] = 2;
  EXPECT_EQ(Save(scene), "world: 1 add_body, 1 add_joint\n");
  EXPECT_EQ(BodyOf(1).mass(), 2);
}

TEST_F(Previewing, AttachmentsAndIgnoredBodiesFollowRenumberedBodies) {
  Start("level.json", SceneOf({BallBody("a", 1), BallBody("b", 2)}));
  json scene = SceneOf({BallBody("a", 1), BallBody("b", 2)});
  scene["bodies"][0]["id"] = 7;
  scene["bodies"][1]["attachment"] = {{"parent", 7}};
  scene["bodies"][1]["ignored_bodies"] = {7, 50};
  EXPECT_EQ(Save(scene), "world: 1 update_body\n");
  const v1::Body attached = BodyOf(2);
  EXPECT_EQ(attached.attachment().parent(), 1);
  EXPECT_THAT(attached.ignored_bodies(), testing::ElementsAre(1, 50));
  EXPECT_EQ(attached.type(), v1::BODY_TYPE_KINEMATIC);

  Save(SceneOf({BallBody("a", 1), BallBody("b", 2)}));
  EXPECT_EQ(BodyOf(2).type(), v1::BODY_TYPE_DYNAMIC);
}

TEST_F(Previewing, AColliderIsASensorWhileItIsWater) {
  const json dry = SceneOf({BallBody("a", 1)});
  json wet = dry;
  wet["bodies"][0]["colliders"][0]["water"] = json::object();
  Start("level.json", dry);
  EXPECT_EQ(Save(wet), "world: 1 update_collider\n");
  EXPECT_TRUE(BodyOf(1).colliders(0).sensor());
  EXPECT_EQ(Save(dry), "world: 1 update_collider\n");
  EXPECT_FALSE(BodyOf(1).colliders(0).sensor());
}

TEST_F(Previewing, AResetOrARestartGoesBackToTheNewestFile) {
  Start("level.json", SceneOf({BallBody("a", 1)}));
  Save(SceneOf({BallBody("a", 1), BallBody("b", 2)}));
  Step(30);
  Succeed({"restore", kWorld, "--start"});
  EXPECT_THAT(preview_->ReadLine(), HasSubstr("it was reset: 2 bodies"));
  EXPECT_EQ(BodyOf(2).position().y(), 50);

  Restart();
  EXPECT_THAT(preview_->ReadLine(), HasSubstr("made again: 2 bodies"));
  json scene = SceneOf({BallBody("b", 2)});
  EXPECT_EQ(Save(scene), "world: 1 remove_body\n");
  scene["settings"]["planar"] = true;
  EXPECT_THAT(Save(scene), HasSubstr("settings.planar changed: 1 body"));

  preview_->Signal(SIGINT);
  EXPECT_EQ(preview_->Finish().status, 128 + SIGINT);
  EXPECT_EQ(WorldCount(), 0);
}

TEST_F(Previewing, AnotherWorldOfItsNameIsLeftAlone) {
  Succeed({"create", "My-level"});
  EXPECT_THAT(Refuse({"preview", WriteFile("_My level.json", "{}")}),
              HasSubstr("named My-level; give another"));
  Create({});
  Start("level.json", SceneOf({BallBody("a", 1)}), {"--replace"});
  EXPECT_EQ(BodyOf(1).name(), "a");

  preview_->Signal(SIGSTOP);
  Succeed({"delete", kWorld});
  CreateExample("drop");
  preview_->Signal(SIGCONT);
  const Outcome outcome = preview_->Finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("world"));
  EXPECT_EQ(BodyOf(2).name(), "crate");
}

TEST_F(Physctl, APreviewMayHaveTheLongestName) {
  const std::string name(128, 'a');
  Process preview(Command({"preview", ExampleScene("drop"), "--name=" + name}));
  EXPECT_THAT(preview.ReadLine(), HasSubstr(name + " follows"));
}

}  // namespace
}  // namespace physd::e2e
