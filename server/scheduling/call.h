#ifndef PHYSD_SERVER_SCHEDULING_CALL_H_
#define PHYSD_SERVER_SCHEDULING_CALL_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/scheduling/clock.h"

namespace physd::server {

using Done = std::function<void(const absl::Status&)>;

// A client's call. Its request and response live until it is finished, which
// happens exactly once, on any thread.
struct Call {
  std::function<bool()> cancelled;
  Done finish;
  // Of the worlds that the caller may see.
  std::string_view prefix;
  // The CPU time that its port has spent on it.
  Seconds receive_time{};
  // The Exchange stream that it came by, if any, whose inputs keep their order.
  const void* stream = nullptr;
};

// Takes a line for the operator. Thread-safe.
using WarningLog = std::function<void(const std::string&)>;

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_CALL_H_
