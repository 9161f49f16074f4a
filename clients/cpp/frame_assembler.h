#ifndef PHYSD_CLIENTS_CPP_FRAME_ASSEMBLER_H_
#define PHYSD_CLIENTS_CPP_FRAME_ASSEMBLER_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "physd/v1/stream.pb.h"

namespace physd::client {

// Undoes what the daemon does to keep the messages of one stream small. It must
// see all of that stream, in order.
class FrameAssembler {
 public:
  // Once a frame's last part has come, these add it to the response's others.
  absl::Status Join(v1::WatchWorldsResponse& response);
  absl::Status Join(v1::ExchangeResponse& response);
  // Puts shared shapes in place of their keys.
  absl::Status ResolveShapes(v1::Frame& frame);

 private:
  absl::Status TakeWhole(v1::Frame& frame);
  absl::Status Resolve(v1::Shape& shape) const;

  std::string parts_;
  // By key.
  std::map<uint64_t, v1::Shape> shapes_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_FRAME_ASSEMBLER_H_
