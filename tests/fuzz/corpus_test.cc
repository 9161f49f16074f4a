#include <filesystem>

#include "gtest/gtest.h"
#include "server/scene/scene_file.h"
#include "tests/fuzz/targets.h"

namespace physd::fuzz {

namespace {

// The corpus holds the seeds, and every input that once made a target abort.
TEST(Corpus, BreaksNoPromise) {
  for (const auto& [name, target] : Targets()) {
    int count = 0;
    for (const auto& file :
         std::filesystem::directory_iterator(CORPUS_PATH "/" + name)) {
      std::cout << file.path() << std::endl;
      target(scene::ReadWholeFile(file.path()).value());
      ++count;
    }
    EXPECT_GT(count, 0) << name;
  }
}

}  // namespace

}  // namespace physd::fuzz
