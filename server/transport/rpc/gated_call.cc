#include "server/transport/rpc/gated_call.h"

namespace physd::rpc {

absl::Status GatedCall::Admit() {
  const uint64_t version = gate.tokens().version();
  if (version == version_) return absl::OkStatus();
  const absl::StatusOr<server::Grant> granted = gate.Authenticate(context());
  if (!granted.ok()) return granted.status();
  if (version_ == 0) grant_ = *granted;
  // Clients open a stream again after this code, and are then checked anew.
  if (*granted != grant_)
    return absl::UnavailableError("what the token may do has changed");
  version_ = version;
  return absl::OkStatus();
}

void GatedCall::OnEnd(const absl::Status& status) {
  gate.host().metrics().CountCall(method_, status.code());
}

}  // namespace physd::rpc
