#ifndef PHYSD_TESTS_SERVER_MIRROR_H_
#define PHYSD_TESTS_SERVER_MIRROR_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "physd/v1/frame.pb.h"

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

}  // namespace physd::test

#endif  // PHYSD_TESTS_SERVER_MIRROR_H_
