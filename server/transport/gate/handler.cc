#include "server/transport/gate/handler.h"

#include <utility>

#include "server/service/host.h"

namespace physd::gate {

absl::Status Handler::Admit() {
  const uint64_t version = gate.tokens().version();
  if (version == version_) return absl::OkStatus();
  const std::string_view authorization = call.authorization();
  const absl::StatusOr<server::Grant> granted =
      gate.tokens().Check({authorization.data(), authorization.size()});
  if (!granted.ok()) return granted.status();
  if (version_ == 0) grant_ = *granted;
  // Clients open a stream again after this code, and are then checked anew.
  if (*granted != grant_)
    return absl::UnavailableError("what the token may do has changed");
  version_ = version;
  return absl::OkStatus();
}

void Handler::CountEnd(const absl::Status& status) const {
  gate.host().metrics().CountCall(method_, status.code());
}

absl::Status Handler::Parse(google::protobuf::Message& request,
                            server::Reservation& memory) const {
  server::Services& services = gate.host().services();
  // The port may copy the input to make one piece of it.
  const auto copy = services.memory.ReserveMessage(call.input_size());
  PHYSD_RETURN_IF_ERROR(server::AtField("the request", copy.status()));
  return call.WithInput([&](std::string_view bytes) {
    absl::StatusOr<server::Reservation> held = services.Parse(bytes, request);
    if (!held.ok()) return held.status();
    memory = *std::move(held);
    return absl::OkStatus();
  });
}

}  // namespace physd::gate
