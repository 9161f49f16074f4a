#include "clients/cpp/retry.h"

#include <random>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace physd::client {

absl::Status OutcomeUnknown(const absl::Status& cause) {
  return absl::UnavailableError(
      absl::StrCat("the connection broke before the reply came, so this may or "
                   "may not have been done: ",
                   cause.message()));
}

RequestIds::RequestIds() {
  std::random_device source;
  const uint64_t bits = std::uniform_int_distribution<uint64_t>()(source);
  prefix_ = absl::WebSafeBase64Escape(
      absl::string_view(reinterpret_cast<const char*>(&bits), sizeof bits));
}

void RequestIds::Assign(v1::ApplyCommandsRequest& batch) {
  if (batch.request_id().empty())
    batch.set_request_id(absl::StrCat(prefix_, absl::Hex(++count_)));
}

}  // namespace physd::client
