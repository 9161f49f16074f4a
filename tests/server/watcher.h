#ifndef PHYSD_TESTS_SERVER_WATCHER_H_
#define PHYSD_TESTS_SERVER_WATCHER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/server/service_test.h"

namespace physd::test {

// A world as frames tell it, kept the way frame.proto says. It fails the test
// if frames come out of order, or starts and ends do not pair up.
struct Mirror {
  void Take(const v1::Frame& frame);

  uint64_t sequence = 0;
  uint64_t tick = 0;
  v1::WorldSettings settings;
  std::map<std::string, v1::Shape> shapes;
  std::map<uint64_t, v1::Body> bodies;
  std::map<uint64_t, v1::Collider> colliders;
  std::map<uint64_t, v1::Joint> joints;
  // Pairs of colliders.
  std::set<std::pair<uint64_t, uint64_t>> touching;
  int frames = 0;
  int starts = 0;
  std::vector<v1::WholeReason> whole_frames;
};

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
