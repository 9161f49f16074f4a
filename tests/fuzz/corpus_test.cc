#include <filesystem>

#include "gtest/gtest.h"
#include "physd/v1/snapshot.pb.h"
#include "physd/world.h"
#include "server/base/files.h"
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
      target(server::ReadWholeFile(file.path()).value());
      ++count;
    }
    EXPECT_GT(count, 0) << name;
  }
}

// The engine reads only the caches of its own revision, so the fuzzer needs a
// seed that has them. To renew it, run in tests/fuzz/corpus/snapshot:
//
//   physd simulate shapes --ticks=2 --snapshot-out=this-revision
TEST(Corpus, HasASnapshotWhoseCachesAreRead) {
  const std::string file =
      server::ReadWholeFile(CORPUS_PATH "/snapshot/this-revision").value();
  v1::Snapshot snapshot;
  ASSERT_TRUE(snapshot.ParseFromString(file.substr(8)));
  EXPECT_EQ(snapshot.engine_revision(), kEngineRevision);
}

}  // namespace

}  // namespace physd::fuzz
