// Frames are serialised once, and their bytes shared by all subscribers.
#ifndef PHYSD_SERVER_RUNTIME_PACKETS_H_
#define PHYSD_SERVER_RUNTIME_PACKETS_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "physd/v1/world_service.pb.h"

namespace physd::runtime {

// Leaves room under gRPC's default limit of 4 MiB.
inline constexpr size_t kMostMessageBytes = size_t{3} << 20;

// A serialised WatchWorldsResponse.
struct Packet {
  std::string bytes;
  // Packets that hold whole frames can be joined into one response.
  bool is_part = false;
};

using Packets = std::vector<std::shared_ptr<const Packet>>;

// One packet for a serialised frame, or several parts if it is large.
Packets Pack(std::string_view frame);

// Moves up to kMostMessageBytes from the front of `rest` into `part`.
void TakePart(std::string_view& rest, v1::Part& part);

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_PACKETS_H_
