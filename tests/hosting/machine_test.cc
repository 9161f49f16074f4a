#include "server/program/machine.h"

#include <fstream>
#include <map>
#include <string>

#include "gtest/gtest.h"
#include "tests/hosting/folder.h"

namespace physd::server {

namespace {

void Lay(const Folder& root, const std::map<std::string, std::string>& files) {
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path / name).parent_path());
    std::ofstream(root.path / name) << text;
  }
}

TEST(Machine, FollowsTheTightestGroupOfVersionTwo) {
  const Folder root;
  const int64_t all = program::UsableProcessors(root.path);
  Lay(root, {{"proc/self/cgroup", "0::/pod/box\n"},
             {"sys/fs/cgroup/pod/box/cpu.max", "max 100000\n"},
             {"sys/fs/cgroup/pod/box/memory.max", "max\n"},
             {"sys/fs/cgroup/pod/memory.max", "1048576\n"}});
  EXPECT_EQ(program::UsableProcessors(root.path), all);
  EXPECT_EQ(program::UsableMemoryBytes(root.path), 1 << 20);
  Lay(root, {{"sys/fs/cgroup/pod/cpu.max", "150000 100000\n"}});
  EXPECT_EQ(program::UsableProcessors(root.path), std::min<int64_t>(all, 2));
  Lay(root, {{"sys/fs/cgroup/cpu.max", "20000 100000\n"}});
  EXPECT_EQ(program::UsableProcessors(root.path), 1);
}

TEST(Machine, ReadsVersionOne) {
  const Folder root;
  Lay(root,
      {{"proc/self/cgroup", "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n"},
       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
       {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n"}});
  EXPECT_EQ(program::UsableProcessors(root.path), 1);
  EXPECT_EQ(program::UsableMemoryBytes(root.path), 4096);
}

}  // namespace

}  // namespace physd::server
