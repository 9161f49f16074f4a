#ifndef PHYSD_SERVER_RUNTIME_CALL_H_
#define PHYSD_SERVER_RUNTIME_CALL_H_

#include <functional>
#include <string>

#include "absl/status/status.h"

namespace physd::runtime {

// A client's call. Its request and response live until it is finished, which
// happens exactly once, on any thread.
struct Call {
  std::function<bool()> cancelled;
  std::function<void(const absl::Status&)> finish;
};

// Takes a line for the operator. Thread-safe.
using WarningLog = std::function<void(const std::string&)>;

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_CALL_H_
