// What a program can read of an error besides its code, after Google's AIP-193.
#ifndef PHYSD_SERVER_BASE_ERROR_DETAILS_H_
#define PHYSD_SERVER_BASE_ERROR_DETAILS_H_

#include <initializer_list>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "physd/v1/error.pb.h"

namespace physd::server {

// Gives a failure one of the reasons that error.proto lists.
absl::Status WithReason(
    absl::Status status, const char* reason,
    std::initializer_list<std::pair<const char*, std::string>> metadata = {});

void Describe(const absl::Status& status, v1::ErrorInfo* info);

// Sets `code`, `message` and `error` of a message that reports an outcome.
template <typename Message>
void WriteStatus(const absl::Status& status, Message& message) {
  if (status.ok()) return;
  message.set_code(status.raw_code());
  message.set_message(std::string(status.message()));
  Describe(status, message.mutable_error());
}

// A serialised google.rpc.Status for a call's trailer, which repeats `message`,
// the one that the call ends with. It is empty for OK, or if it might not fit.
std::string StatusDetails(const absl::Status& status,
                          const std::string& message);

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_ERROR_DETAILS_H_
