// Builds glTF files for tests, and compares what is imported.
#ifndef PHYSD_TESTS_SERVER_GLTF_TEST_FILE_H_
#define PHYSD_TESTS_SERVER_GLTF_TEST_FILE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "physd/v1/body.pb.h"
#include "server/formats/gltf/import.h"

namespace physd::gltf {

// JSON is written with single quotes, and the members of the root object are
// given without its braces.
class TestFile {
 public:
  explicit TestFile(std::string members) : members_(std::move(members)) {}

  // Each adds an accessor, numbered from zero, and a buffer view for it.
  // `more` and `more_view` are further members, each with a leading comma.
  TestFile& Floats(const char* type, int count,
                   const std::vector<float>& numbers,
                   const std::string& more = "",
                   const std::string& more_view = "");
  TestFile& Shorts(const char* type, int count,
                   const std::vector<uint16_t>& numbers,
                   const std::string& more = "");
  // Four points (the origin and one on each axis), then twelve indices.
  TestFile& Tetrahedron();

  TestFile& Generator(std::string name) {
    generator_ = std::move(name);
    return *this;
  }

  const std::string& buffer() const { return buffer_; }
  // With the buffer at `uri`, or with none for a .glb's own.
  std::string Json(const std::string& uri = "") const;
  std::string Glb() const;

  // These import the .glb. The first two expect success, the last a refusal.
  Imported Load(const ImportOptions& options = {}) const;
  v1::Scene Scene() const;  // And no warning.
  std::string Error(const ImportOptions& options = {}) const;

 private:
  TestFile& Add(const std::string& bytes, const std::string& accessor,
                const std::string& more_view);

  std::string members_;
  std::string generator_;
  std::string buffer_;
  std::vector<std::string> views_;
  std::vector<std::string> accessors_;
};

// The body of this id, once the engine has loaded the scene and stepped it.
v1::Body BodyAfter(int ticks, const v1::Scene& scene, uint64_t id);

absl::StatusOr<std::string> NoBuffers(const std::string& uri);

// A node's "extensions" member.
std::string Khr(const std::string& members);
std::string Omi(const std::string& members);

// Equal to the message in text format, with numbers within 1e-6.
testing::Matcher<const google::protobuf::Message&> IsMessage(
    const std::string& text);

}  // namespace physd::gltf

#endif  // PHYSD_TESTS_SERVER_GLTF_TEST_FILE_H_
