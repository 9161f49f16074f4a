// What a user is told about a file that cannot be read.
#include <nlohmann/json.hpp>
#include <random>
#include <string>

#include "server/formats/import/scene_file.h"
#include "tests/server/gltf/test_file.h"

namespace physd::gltf {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

std::string UploadError(const std::string& name, const std::string& content,
                        const std::string& buffer = "") {
  v1::ImportSceneRequest request;
  request.set_file_name(name);
  request.set_content(content);
  (*request.mutable_buffers())["level.bin"] = buffer;
  return std::string(server::ReadUpload(request, {}).status().message());
}

TestFile MeshUnderDoor() {
  return TestFile(
             "'meshes':[{'primitives':[{'attributes':{'POSITION':0}}]}],"
             "'nodes':[{'name':'Tür','children':[1]},{'name':'Shape'," +
             Khr("'collider':{'geometry':{'mesh':0}}") + "}]")
      .Tetrahedron();
}

constexpr char kLfsPointer[] =
    "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

TEST(FileMessages, NameTheNodeThatAnythingWasReadFor) {
  EXPECT_THAT(UploadError("a.gltf", MeshUnderDoor().Json("level.bin")),
              EndsWith("only 0 bytes (node \"Shape\" under \"Tür\")"));
}

TEST(FileMessages, SayWhatAFileOfAnotherKindIsWhateverItsName) {
  const std::string nul(1, '\0');
  const struct {
    std::string name;
    std::string content;
    std::string advice;
  } cases[] = {
      {"a.blend", "BLENDER-v403REND" + nul, "is a Blender project"},
      {"a.blend", "\x1F\x8B\x08" + nul, "File > Export > glTF"},
      {"a.blend", "\x28\xB5\x2F\xFD" + nul, "File > Export > glTF"},
      {"a.fbx", "Kaydara FBX Binary  " + nul, "is an FBX file"},
      {"a.fbx", "; FBX 7.4.0 project file\r\n", "is an FBX file"},
      {"a.obj", "# Blender 4.3\n\nmtllib a.mtl\no Cube\n", "Wavefront OBJ"},
      {"a.obj", "\xEF\xBB\xBFv\t0 0 0\r\n", "Wavefront OBJ"},
      {"a.tscn", "[gd_scene load_steps=3 format=3]\n", "Scene > Export As"},
      {"a.bin", MeshUnderDoor().buffer(), "Open the .gltf"},
      {"a.bin", "{" + MeshUnderDoor().buffer(), "Open the .gltf"},
      {"a.json", kLfsPointer, "git lfs pull"},
      {"a.json", "\xFF\xFE{" + nul, "UTF-16"}};
  for (const auto& [name, content, advice] : cases) {
    for (const char* sent_as : {name.c_str(), "", "scene.glb"}) {
      EXPECT_THAT(UploadError(sent_as, content), HasSubstr(advice)) << name;
    }
  }
  EXPECT_THAT(
      UploadError("a.gltf", MeshUnderDoor().Json("level.bin"), kLfsPointer),
      HasSubstr("\"level.bin\": is a Git LFS pointer"));
}

TEST(FileMessages, SayToRenameAGltf) {
  for (const char* name : {"level.json", ""}) {
    EXPECT_THAT(UploadError(name, R"({ "asset": {"version": "2.0"}})"),
                HasSubstr("ends in .gltf"));
  }
}

TEST(FileMessages, DoNotMistakeASceneForAnotherKind) {
  EXPECT_EQ(UploadError("a.obj", "{}"), "");
  EXPECT_EQ(UploadError("a.bin", MeshUnderDoor().Glb()), "");
  EXPECT_THAT(UploadError("a.json", std::string("{\"bodies\": [") + '\0'),
              HasSubstr("not valid JSON"));
}

TEST(FileMessages, ExplainWhatTextEditorsDoToJson) {
  for (const char* name : {"a.json", "a.gltf"}) {
    EXPECT_THAT(UploadError(name, "{“bodies”: []}"),
                EndsWith("near \"{“bodies”: []}\"; use straight quotes, not "
                         "curly ones"));
    EXPECT_THAT(UploadError(name, "{\"Gr\xF6\xDF\": 1}"),
                EndsWith("save the file as UTF-8"));
    EXPECT_THAT(UploadError(name, "{\"bodies\": [],\n}"),
                HasSubstr("remove the comma"));
    EXPECT_THAT(UploadError(name, "// A level\n{}"), EndsWith("no comments"));
    EXPECT_THAT(UploadError(name, ""), EndsWith("is empty"));
  }
}

TEST(FileMessages, AreValidUtf8WhateverTheBytes) {
  const std::string scene =
      R"({"shapes": {"größe “ä” 箱": {}}, "bodies": [{"name": "'; expected é"}]})";
  std::mt19937 random(1);
  for (int trial = 0; trial < 4000; ++trial) {
    const bool is_gltf = trial % 2 == 0;
    std::string file = is_gltf ? MeshUnderDoor().Json("level.bin") : scene;
    for (int i = 0; i <= trial % 3; ++i) {
      file[random() % file.size()] = static_cast<char>(random());
    }
    const std::string message =
        UploadError(is_gltf ? "a.gltf" : "a.json", file);
    // The library refuses to write a string that is not UTF-8.
    ASSERT_NO_THROW(nlohmann::json(message).dump()) << message;
  }
}

}  // namespace
}  // namespace physd::gltf
