#ifndef PHYSD_TESTS_SERVER_WATCHER_H_
#define PHYSD_TESTS_SERVER_WATCHER_H_

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "tests/server/mirror.h"
#include "tests/server/service_test.h"

namespace physd::test {

// A watch stream, which reads only when asked.
class Watcher {
 public:
  Watcher(Stub& stub, const std::string& request);
  ~Watcher();

  // Nothing once the stream has ended.
  std::optional<v1::WatchWorldsResponse> NextMessage();
  std::optional<v1::Frame> Next();
  // Reads until the mirror has reached this state of a world.
  const Mirror& CatchUp(const v1::World& world);
  // Reads to the end.
  absl::Status Finish();

  const Mirror& mirror(const std::string& name) { return mirrors_[name]; }
  int part_count() const { return part_count_; }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::WatchWorldsResponse>> stream_;
  std::deque<v1::Frame> ready_;
  std::string parts_;
  int part_count_ = 0;
  std::map<std::string, Mirror> mirrors_;
};

}  // namespace physd::test

#endif  // PHYSD_TESTS_SERVER_WATCHER_H_
