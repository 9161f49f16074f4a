#ifndef PHYSD_TESTS_E2E_DAEMON_H_
#define PHYSD_TESTS_E2E_DAEMON_H_

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "physd/client.h"
#include "tests/e2e/process.h"

namespace physd::e2e {

template <typename Value>
Value Must(absl::StatusOr<Value> result) {
  EXPECT_EQ(result.status(), absl::OkStatus());
  return std::move(result).value();
}

// The command that starts a daemon on a free loopback port.
std::vector<std::string> Serve(std::vector<std::string> flags);
// Waits until it listens.
std::string AddressOf(Process& daemon);

std::string ExampleScene(const std::string& name);

// Gives each test a real daemon on a free loopback port, and an empty folder.
class DaemonTest : public testing::Test {
 protected:
  static constexpr char kWorld[] = "world";

  DaemonTest();
  ~DaemonTest() override;

  // Kills the daemon, and starts another at its address.
  void Restart(std::vector<std::string> flags = {});

  // Returns the file's path.
  std::string WriteFile(const std::string& name, const std::string& bytes);

  // These act on kWorld, which starts paused.
  v1::World Create(const v1::Scene& scene);
  v1::World CreateExample(const std::string& name);
  v1::StepReport Step(int ticks);
  // `commands` is an ApplyCommandsRequest in text format.
  void Apply(const std::string& commands);
  v1::Body BodyOf(uint64_t id);

  Process daemon_;
  std::string address_;
  Client client_;
  std::filesystem::path folder_;
};

}  // namespace physd::e2e

#endif  // PHYSD_TESTS_E2E_DAEMON_H_
