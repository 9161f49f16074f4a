// Frames are serialised once, and their bytes shared by all subscribers.
#ifndef PHYSD_SERVER_STREAMING_PACKETS_H_
#define PHYSD_SERVER_STREAMING_PACKETS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "physd/v1/frame.pb.h"
#include "server/scheduling/cost_meter.h"

namespace physd::server {

// Leaves room under gRPC's default limit of 4 MiB.
inline constexpr size_t kMostMessageBytes = size_t{3} << 20;

// A serialised message for a stream. Frames and replies can share a response.
struct Packet {
  enum class Kind : uint8_t { kHeartbeat, kFrame, kReply, kPart };

  Kind kind = Kind::kHeartbeat;
  std::string bytes;
  // The meter that is charged for sending it, if any.
  std::shared_ptr<CostMeter> payer;
  Activity activity = Activity::kPublish;
};

using Packets = std::vector<std::shared_ptr<const Packet>>;

// One packet for a serialised frame, or several parts if it is large.
Packets PackFrame(std::string frame,
                  const std::shared_ptr<CostMeter>& payer = nullptr);
// Unless they are `complete`, more parts must follow.
Packets PackInParts(std::string_view bytes,
                    const std::shared_ptr<CostMeter>& payer,
                    bool complete = true);

// A packed frame with more of its fields, serialised, put in front.
Packets WithFields(const Packets& frame, const std::string& fields);

// Moves up to kMostMessageBytes from the front of `rest` into `part`.
void TakePart(std::string_view& rest, v1::Part& part);

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_PACKETS_H_
