#include "tests/server/gltf/test_file.h"

#include <algorithm>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/sim/describe.h"
#include "server/sim/scene_loader.h"
#include "server/sim/simulation.h"

namespace physd::gltf {
namespace {

template <typename Number>
std::string BytesOf(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()),
          numbers.size() * sizeof(Number)};
}

std::string Word(size_t value) {
  return BytesOf(std::vector{static_cast<uint32_t>(value)});
}

std::string Padded(std::string bytes, char padding) {
  bytes.resize((bytes.size() + 3) / 4 * 4, padding);
  return bytes;
}

MATCHER_P(MatchesText, text, text) {
  namespace util = google::protobuf::util;
  const std::unique_ptr<google::protobuf::Message> expected(arg.New());
  EXPECT_TRUE(
      google::protobuf::TextFormat::ParseFromString(text, expected.get()));
  util::DefaultFieldComparator numbers;
  numbers.set_float_comparison(util::DefaultFieldComparator::APPROXIMATE);
  numbers.SetDefaultFractionAndMargin(0, 1e-6);
  util::MessageDifferencer differencer;
  differencer.set_field_comparator(&numbers);
  // A number that is nearly zero then matches one that is left out.
  differencer.set_message_field_comparison(
      util::MessageDifferencer::EQUIVALENT);
  *result_listener << arg.ShortDebugString();
  // That mode ignores presence, which decides a oneof and an optional field.
  std::vector<const google::protobuf::FieldDescriptor*> wanted;
  expected->GetReflection()->ListFields(*expected, &wanted);
  return differencer.Compare(*expected, arg) &&
         std::ranges::all_of(wanted, [&](const auto* field) {
           return !field->has_presence() ||
                  arg.GetReflection()->HasField(arg, field);
         });
}

}  // namespace

TestFile& TestFile::Add(const std::string& bytes, const std::string& accessor,
                        const std::string& more_view) {
  accessors_.push_back(
      absl::StrCat("{'bufferView':", views_.size(), ",", accessor, "}"));
  views_.push_back(absl::StrCat("{'buffer':0,'byteOffset':", buffer_.size(),
                                ",'byteLength':", bytes.size(), more_view,
                                "}"));
  buffer_ += Padded(bytes, '\0');
  return *this;
}

TestFile& TestFile::Floats(const char* type, int count,
                           const std::vector<float>& numbers,
                           const std::string& more,
                           const std::string& more_view) {
  return Add(BytesOf(numbers),
             absl::StrCat("'componentType':5126,'type':'", type,
                          "','count':", count, more),
             more_view);
}

TestFile& TestFile::Shorts(const char* type, int count,
                           const std::vector<uint16_t>& numbers,
                           const std::string& more) {
  return Add(BytesOf(numbers),
             absl::StrCat("'componentType':5123,'type':'", type,
                          "','count':", count, more),
             "");
}

TestFile& TestFile::Tetrahedron() {
  return Floats("VEC3", 4, {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1})
      .Shorts("SCALAR", 12, {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3});
}

std::string TestFile::Json(const std::string& uri) const {
  std::string json =
      absl::StrCat("{'asset':{'version':'2.0','generator':'", generator_,
                   "'},'buffers':[{", uri.empty() ? "" : "'uri':'" + uri + "',",
                   "'byteLength':", buffer_.size(), "}],\n'bufferViews':[",
                   absl::StrJoin(views_, ","), "],\n'accessors':[",
                   absl::StrJoin(accessors_, ","), "],\n", members_, "}");
  std::ranges::replace(json, '\'', '"');
  return json;
}

std::string TestFile::Glb() const {
  const std::string json = Padded(Json(), ' ');
  const std::string chunks = Word(json.size()) + "JSON" + json +
                             Word(buffer_.size()) + "BIN" + '\0' + buffer_;
  return "glTF" + Word(2) + Word(12 + chunks.size()) + chunks;
}

Imported TestFile::Load(const ImportOptions& options) const {
  absl::StatusOr<Imported> imported = Import(Glb(), NoBuffers, options);
  EXPECT_EQ(imported.status(), absl::OkStatus());
  return *std::move(imported);
}

v1::Scene TestFile::Scene() const {
  const Imported imported = Load();
  EXPECT_THAT(imported.warnings, testing::IsEmpty());
  return imported.scene;
}

std::string TestFile::Error(const ImportOptions& options) const {
  const absl::Status status = Import(Glb(), NoBuffers, options).status();
  EXPECT_EQ(status.code(), absl::StrContains(status.message(), "--max-")
                               ? absl::StatusCode::kResourceExhausted
                               : absl::StatusCode::kInvalidArgument);
  return std::string(status.message());
}

v1::Body BodyAfter(int ticks, const v1::Scene& scene, uint64_t id) {
  v1::CreateWorldResponse loaded;
  const auto simulation = server::LoadScene(scene, loaded);
  EXPECT_EQ(simulation.status(), absl::OkStatus());
  v1::Body body;
  if (!simulation.ok()) return body;
  for (int i = 0; i < ticks; ++i) {
    EXPECT_EQ((*simulation)->Step(nullptr).status(), absl::OkStatus());
  }
  server::Describe((*simulation)->model(), static_cast<BodyId>(id), &body);
  return body;
}

absl::StatusOr<std::string> NoBuffers(const std::string& /*uri*/) {
  return absl::NotFoundError("it was not supplied");
}

std::string Khr(const std::string& members) {
  return "'extensions':{'KHR_physics_rigid_bodies':{" + members + "}}";
}

std::string Omi(const std::string& members) {
  return "'extensions':{'OMI_physics_body':{" + members + "}}";
}

testing::Matcher<const google::protobuf::Message&> IsMessage(
    const std::string& text) {
  return MatchesText(text);
}

}  // namespace physd::gltf
