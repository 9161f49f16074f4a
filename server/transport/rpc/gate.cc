#include "server/transport/rpc/gate.h"

#include <string>

#include "grpcpp/impl/codegen/proto_utils.h"

namespace physd::rpc {

absl::StatusOr<server::Grant> Gate::Authenticate(
    const grpc::ServerContext& context) const {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return tokens_.Check("");
  return tokens_.Check({header->second.data(), header->second.size()});
}

void Gate::WhenParsable(const grpc::ByteBuffer& bytes,
                        std::function<void()> work) const {
  const server::Seconds expected = server::TimeToParse(bytes.Length());
  !server::IsShort(expected)
      ? host_.services().lanes[server::LaneFor(expected)].RunSoon(
            std::move(work))
      : work();
}

absl::Status Gate::Parse(const grpc::ByteBuffer& bytes,
                         google::protobuf::Message& request,
                         server::Reservation& memory) const {
  server::Services& services = host_.services();
  // It is copied to make one piece of it.
  const auto copy = services.memory.ReserveMessage(bytes.Length());
  PHYSD_RETURN_IF_ERROR(server::AtField("the request", copy.status()));
  grpc::Slice slice;
  if (!bytes.TrySingleSlice(&slice).ok() &&
      !bytes.DumpToSingleSlice(&slice).ok())
    return absl::InvalidArgumentError("the request cannot be parsed");
  absl::StatusOr<server::Reservation> held = services.Parse(
      {reinterpret_cast<const char*>(slice.begin()), slice.size()}, request);
  if (!held.ok()) return held.status();
  memory = *std::move(held);
  return absl::OkStatus();
}

grpc::ByteBuffer Serialize(const google::protobuf::Message& message) {
  grpc::ByteBuffer bytes;
  bool owned = false;
  grpc::SerializationTraits<google::protobuf::Message>::Serialize(
      message, &bytes, &owned);
  return bytes;
}

}  // namespace physd::rpc
