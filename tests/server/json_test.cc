// Scene files in JSON, against Protobuf's own printer.
#include "google/protobuf/util/json_util.h"
#include "physd/v1/scene.pb.h"
#include "server/formats/json/json_reader.h"
#include "tests/server/messages.h"

namespace physd::test {
namespace {

using google::protobuf::util::MessageDifferencer;

absl::Status ReadStatus(const std::string& json) {
  v1::Scene scene;
  return server::ReadJson(json, scene);
}

TEST(SceneJson, ReadsWhatProtobufWritesInEitherSpelling) {
  const auto expected = Parse<v1::Scene>(R"(
      settings { tick_rate_hz: 0.1 velocity_iterations: [2, 1] planar: false }
      shapes { key: 'a "b"' value { height_field { heights: [0.1, -3e30] } } }
      shapes { key: 'c' value { plane {} } }
      bodies { id: 9007199254740993 name: 'Größe\n' user_data: '\373\377\000'
               type: BODY_TYPE_STATIC dominance: -3
               colliders { shape_name: 'c' filter { mask: 4294967295 } } }
      script { tick: 1 commands { update_body { id: 1 } restore_defaults {
          paths: ['force', 'torque'] } } })");
  for (const bool as_in_proto : {false, true}) {
    google::protobuf::util::JsonPrintOptions style;
    style.preserve_proto_field_names = as_in_proto;
    style.always_print_enums_as_ints = as_in_proto;
    std::string json;
    ASSERT_TRUE(MessageToJsonString(expected, &json, style).ok());
    v1::Scene scene;
    ASSERT_EQ(server::ReadJson(json, scene), absl::OkStatus());
    EXPECT_TRUE(MessageDifferencer::Equals(scene, expected)) << json;
  }
}

TEST(SceneJson, AcceptsFilesAsPeopleSaveThem) {
  v1::Scene scene;
  ASSERT_EQ(server::ReadJson("\xEF\xBB\xBF{\r\n\t\"Bodies\": [{\"ID\": 2.0, "
                             R"("type": "body_type_static", "mass": "1.5",)"
                             R"("position": null}]})"
                             "\r\n",
                             scene),
            absl::OkStatus());
  EXPECT_EQ(scene.ShortDebugString(),
            "bodies { id: 2 type: BODY_TYPE_STATIC mass: 1.5 }");
}

TEST(SceneJson, TakesAMaskAsAnObjectToo) {
  v1::Command command;
  ASSERT_EQ(server::ReadJson(R"({"restore_defaults": {"paths": ["a", "b.c"]}})",
                             command),
            absl::OkStatus());
  EXPECT_THAT(command.restore_defaults().paths(),
              testing::ElementsAre("a", "b.c"));
}

TEST(SceneJson, NamesTheFieldAtFault) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"bodies": [{}, {"velocty": 1}]})", "bodies[1]"},
      {R"({"bodies": [{"id": 1, "id": 2}]})", "bodies[0].id"},
      {R"({"bodies": [{"id": 1.5}]})", "bodies[0].id"},
      {R"({"bodies": [{"mass": "NaN"}]})", "bodies[0].mass"},
      {R"({"bodies": [{"mass": 1e999}]})", "bodies[0].mass"},
      {R"({"bodies": [{"type": "floating"}]})", "bodies[0].type"},
      {R"({"bodies": [{"position": [1, 2, 3]}]})", "bodies[0].position"},
      {R"({"bodies": [null]})", "bodies[0]"},
      {R"({"bodies": {}})", "bodies"},
      {R"({"bodies": [{"id": 1})", "bodies[1]"},
      {R"({"shapes": {"a": {}, "a": {}}})", R"(shapes["a"])"},
      {R"({"shapes": {"a": {"plane": {}, "box": {}}}})", R"(shapes["a"].box)"},
      {"{\"bodies\": " + std::string(100'000, '['), "bodies[0]"}};
  for (const auto& [json, path] : cases) {
    EXPECT_TRUE(Refused(ReadStatus(json), kInvalid, path));
  }
  for (const char* json : {"", "[]", "{} {}", "\xFF\xFE{"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ReadStatus(json))) << json;
  }
}

}  // namespace
}  // namespace physd::test
