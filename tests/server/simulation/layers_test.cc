// The direction of includes in server/, and what the simulation may depend on.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"

namespace physd::test {
namespace {

// A file may include its own folder, and those of the rows above. A subfolder
// that is not listed belongs to its parent.
const std::vector<std::vector<std::string>> kLayers = {{"base"},
                                                       {"codec"},
                                                       {"sim"},
                                                       {"frames", "formats"},
                                                       {"formats/gltf"},
                                                       {"formats/json"},
                                                       {"formats/import"},
                                                       {"scheduling"},
                                                       {"streaming"},
                                                       {"durability"},
                                                       {"hosting"},
                                                       {"service"},
                                                       {"transport"},
                                                       {"program"}};
// The rows that make physd_simulation.
constexpr size_t kSimulationLayers = 4;

struct Layer {
  size_t row = kLayers.size();
  std::string folder;
};

Layer LayerOf(const std::string& path) {
  Layer layer;
  for (size_t row = 0; row < kLayers.size(); ++row) {
    for (const std::string& folder : kLayers[row]) {
      if (path.starts_with("server/" + folder + "/")) layer = {row, folder};
    }
  }
  return layer;
}

struct Include {
  std::string file;
  std::string header;
};

std::vector<Include> IncludesInServer() {
  const std::filesystem::path root = PHYSD_SOURCE_DIR;
  const std::string directive = "#include ";
  std::vector<Include> includes;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(root / "server")) {
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      if (!line.starts_with(directive)) continue;
      line.erase(0, directive.size() + 1);
      includes.push_back({entry.path().lexically_relative(root),
                          line.substr(0, line.find_first_of("\">"))});
    }
  }
  return includes;
}

TEST(Layers, IncludesPointOneWay) {
  const std::vector<Include> includes = IncludesInServer();
  ASSERT_FALSE(includes.empty());
  for (const auto& [file, header] : includes) {
    const Layer from = LayerOf(file);
    ASSERT_LT(from.row, kLayers.size()) << file << " is in no layer";
    EXPECT_FALSE(header.starts_with("core/"))
        << file << " includes the engine's private " << header;
    if (!header.starts_with("server/")) continue;
    const Layer to = LayerOf(header);
    EXPECT_TRUE(to.row < from.row || to.folder == from.folder)
        << file << " includes " << header;
  }
}

// A lock is allowed, since it costs nothing where there is one thread.
TEST(Layers, TheSimulationIncludesNoThreadsSocketsOrOtherLibraries) {
  using testing::ContainsRegex;
  const auto allowed = testing::AllOf(
      ContainsRegex(
          R"(^([a-z_]+|xxhash\.h|(server|common|physd|absl|google/protobuf)/.*)$)"),
      testing::Not(ContainsRegex("thread|future|condition_variable|semaphore|"
                                 "latch|barrier|synchronization|grpc")));
  for (const auto& [file, header] : IncludesInServer()) {
    if (LayerOf(file).row >= kSimulationLayers) continue;
    EXPECT_THAT(header, allowed) << "in " << file;
  }
}

TEST(Layers, TheSimulationLinksOnlyTheEngineAndItsMessages) {
  const std::vector<std::string> libraries =
      absl::StrSplit(PHYSD_SIMULATION_LIBRARIES, ',');
  EXPECT_THAT(libraries, testing::Contains("physd::core"));
  EXPECT_THAT(
      libraries,
      testing::Each(testing::MatchesRegex(
          "physd_(server_base|codec|sim|frames|formats|proto)|physd::core|"
          "absl::.*|protobuf::libprotobuf|PkgConfig::xxhash")));
}

}  // namespace
}  // namespace physd::test
