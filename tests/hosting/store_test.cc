#include "server/durability/storage/store.h"

#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "tests/hosting/folder.h"

namespace physd::server {

namespace {

using storage::Database;
using storage::Items;
using storage::Store;

TEST(Store, KeepsEachChainsOrderWhileThreadsShareCommits) {
  const Folder folder;
  std::vector<std::vector<int>> finished(4);
  {
    Store store(Database::Open(folder.path).value());
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < 4; ++writer) {
      writers.emplace_back([&, writer] {
        const auto chain = std::make_shared<Store::Chain>();
        for (int i = 0; i < 200; ++i) {
          store.Submit({chain,
                        {std::to_string(writer),
                         {{"a", "b"}},
                         {{"a" + std::to_string(i), "x"}}},
                        [&, writer, i](const absl::Status& status) {
                          EXPECT_TRUE(status.ok());
                          finished[writer].push_back(i);
                        }});
        }
      });
    }
  }
  const auto database = Database::Open(folder.path).value();
  for (int writer = 0; writer < 4; ++writer) {
    EXPECT_EQ(finished[writer].size(), 200);
    EXPECT_TRUE(std::ranges::is_sorted(finished[writer]));
    EXPECT_EQ(database->Read(std::to_string(writer)).value(),
              (Items{{"a199", "x"}}));
  }
}

TEST(Store, KeepsAnyBytesAsTheyAre) {
  const Folder folder;
  const std::string name = "'; DROP TABLE items; --";
  const storage::Edit edit = {
      name,
      {},
      {{std::string("a\0b", 3), std::string(300'000, '\0')}, {"empty", ""}}};
  const auto database = Database::Open(folder.path).value();
  ASSERT_TRUE(database->Commit({{&edit}}).ok());
  EXPECT_THAT(database->ListWorlds().value(), testing::ElementsAre(name));
  EXPECT_EQ(database->Read(name).value(), edit.items);
}

}  // namespace

}  // namespace physd::server
