#ifndef PHYSD_TESTS_E2E_PHYSCTL_H_
#define PHYSD_TESTS_E2E_PHYSCTL_H_

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "google/protobuf/util/json_util.h"
#include "tests/e2e/daemon.h"

namespace physd::e2e {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

template <typename Message>
std::vector<Message> ParseLines(const std::string& text) {
  std::vector<Message> messages;
  for (absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(
                    std::string(line), &messages.emplace_back())
                    .ok())
        << line;
  }
  return messages;
}

// One level triangle, whose corners are in the file at `uri`.
inline std::string TriangleGltf(const std::string& uri) {
  return R"({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "buffers": [{"byteLength": 36, "uri": ")" +
         uri + "\"}]}";
}

inline std::string TriangleBuffer(float y = 2) {
  const float corners[] = {-1, y, -1, 0, y, 1, 1, y, -1};
  return {reinterpret_cast<const char*>(corners), sizeof corners};
}

class Physctl : public DaemonTest {
 protected:
  std::vector<std::string> Command(std::vector<std::string> words) const {
    words.insert(words.begin(), {PHYSCTL_PATH, "--server=" + address_});
    return words;
  }

  // Returns the standard output of a run that must succeed.
  std::string Succeed(const std::vector<std::string>& words,
                      const std::string& input = "") const {
    const Outcome outcome = Process(Command(words), input).Finish();
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return outcome.output;
  }

  // Returns the standard error of a run that must fail.
  std::string Refuse(const std::vector<std::string>& words,
                     int status = 1) const {
    const Outcome outcome = Process(Command(words)).Finish();
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(outcome.output, "");
    return outcome.errors;
  }

  int WorldCount() const {
    return std::ssize(Must(client_.ListAllWorlds()).worlds);
  }
};

}  // namespace physd::e2e

#endif  // PHYSD_TESTS_E2E_PHYSCTL_H_
