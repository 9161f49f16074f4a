#include "server/runtime/packets.h"

#include <utility>

#include "google/protobuf/unknown_field_set.h"

namespace physd::runtime {

Packets Pack(std::string_view frame) {
  if (frame.size() <= kMostMessageBytes) {
    google::protobuf::UnknownFieldSet response;
    response.AddLengthDelimited(v1::WatchWorldsResponse::kFramesFieldNumber)
        ->assign(frame);
    auto packet = std::make_shared<Packet>();
    response.SerializeToString(&packet->bytes);
    return {std::move(packet)};
  }
  Packets parts;
  while (!frame.empty()) {
    v1::WatchWorldsResponse response;
    TakePart(frame, *response.mutable_frame_part());
    parts.push_back(
        std::make_shared<Packet>(Packet{response.SerializeAsString(), true}));
  }
  return parts;
}

void TakePart(std::string_view& rest, v1::Part& part) {
  const std::string_view piece = rest.substr(0, kMostMessageBytes);
  rest.remove_prefix(piece.size());
  part.set_data(piece.data(), piece.size());
  part.set_last(rest.empty());
}

}  // namespace physd::runtime
