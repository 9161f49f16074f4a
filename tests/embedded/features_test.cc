#include <filesystem>
#include <set>

#include "server/base/files.h"
#include "server/formats/import/scene_file.h"
#include "tests/embedded/match.h"

namespace physd::test {
namespace {

v1::Scene FeatureScene(const std::string& name) {
  const auto path =
      std::filesystem::path(PHYSD_SOURCE_DIR) / "tests/embedded/scenes" / name;
  return server::ParseSceneFile(path, server::ReadWholeFile(path).value(), {})
      .value()
      .scene;
}

// The kinds that it has of shape, joint and command.
void ListKinds(const google::protobuf::Message& message,
               std::set<std::string>& kinds) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  const auto& reflection = *message.GetReflection();
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    kinds.insert(field->full_name());
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated())
      ListKinds(reflection.GetMessage(message, field), kinds);
    for (int i = 0;
         field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
      ListKinds(reflection.GetRepeatedMessage(message, field, i), kinds);
  }
}

TEST(FeatureScenes, HaveEveryShapeJointAndCommand) {
  std::set<std::string> kinds;
  ListKinds(FeatureScene("features.json"), kinds);
  ListKinds(FeatureScene("planar_features.json"), kinds);
  for (const auto* type : {v1::Shape::descriptor(), v1::Joint::descriptor(),
                           v1::Command::descriptor()}) {
    const auto& oneof = *type->FindOneofByName("kind");
    for (int i = 0; i < oneof.field_count(); ++i)
      EXPECT_THAT(kinds, testing::Contains(oneof.field(i)->full_name()));
  }
}

class EveryFeature : public MatchTest,
                     public testing::WithParamInterface<const char*> {};

// The script is given as batches, so that each kind of command goes through the
// log and through frames.
TEST_P(EveryFeature, IsFollowedInBothWays) {
  v1::Scene scene = FeatureScene(GetParam());
  const auto script = std::exchange(*scene.mutable_script(), {});
  Create(scene.DebugString());
  delay = 0.01;
  const std::string options = "body: 3 radius: 100 max_lead_seconds: 0.05";
  Join(1, options);
  Player& near = Join(2, options, "interest { region { radius: 2000 } }");
  for (v1::ScriptEntry entry : script) {
    Play(static_cast<int>(entry.tick() - 1 - World().tick()));
    entry.clear_tick();
    Apply(entry.DebugString());
  }
  Play(30);
  Join(3, options);
  Play(10);
  ExpectAllAgree();
  for (const Player& player : players)
    EXPECT_EQ(player.restarts, 0) << player.number;
  const auto bodies =
      Ask<v1::ListBodiesResponse, v1::ListBodiesRequest>("world: 'w'").bodies();
  EXPECT_EQ(near.predictor.ListBodies().value().bodies_size(), bodies.size());
  for (const v1::Body& body : bodies) {
    if (body.type() == v1::BODY_TYPE_STATIC) continue;
    EXPECT_NEAR(near.DrawnPosition(body.id()).y, body.position().y(), 1e-4)
        << body.id();
  }
}

INSTANTIATE_TEST_SUITE_P(Scenes, EveryFeature,
                         testing::Values("features.json",
                                         "planar_features.json"));

}  // namespace

}  // namespace physd::test
