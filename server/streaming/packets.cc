#include "server/streaming/packets.h"

#include <utility>

namespace physd::server {

Packets PackFrame(std::string frame, const std::shared_ptr<CostMeter>& payer) {
  if (frame.size() > kMostMessageBytes) return PackInParts(frame, payer);
  return {std::make_shared<Packet>(
      Packet{Packet::Kind::kFrame, std::move(frame), payer})};
}

Packets WithFields(const Packets& frame, const std::string& fields) {
  const Packet& first = *frame.front();
  if (first.kind == Packet::Kind::kFrame)
    return PackFrame(fields + first.bytes, first.payer);
  Packets parts = PackInParts(fields, first.payer, /*complete=*/false);
  parts.insert(parts.end(), frame.begin(), frame.end());
  return parts;
}

Packets PackInParts(std::string_view bytes,
                    const std::shared_ptr<CostMeter>& payer, bool complete) {
  Packets parts;
  while (!bytes.empty()) {
    v1::Part part;
    TakePart(bytes, part);
    part.set_last(part.last() && complete);
    parts.push_back(std::make_shared<Packet>(
        Packet{Packet::Kind::kPart, part.SerializeAsString(), payer}));
  }
  return parts;
}

void TakePart(std::string_view& rest, v1::Part& part) {
  const std::string_view piece = rest.substr(0, kMostMessageBytes);
  rest.remove_prefix(piece.size());
  part.set_data(piece.data(), piece.size());
  part.set_last(rest.empty());
}

}  // namespace physd::server
