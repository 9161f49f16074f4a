// What every kind of call needs in order to try again safely.
#ifndef PHYSD_CLIENTS_CPP_RETRY_H_
#define PHYSD_CLIENTS_CPP_RETRY_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "physd/v1/command.pb.h"

namespace physd::client {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

// The daemon remembers a request id for 30 s, so a batch is safe to send again
// for a little less.
inline constexpr std::chrono::seconds kResendWindow(25);

// A proxy that loses its daemon resets the call, which gives the last three.
inline bool IsLostConnection(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         absl::IsInternal(status) || absl::IsUnknown(status);
}

// The failure of a write whose reply was lost because of `cause`.
absl::Status OutcomeUnknown(const absl::Status& cause);

// The waits before successive attempts. The first is made at once.
class Backoff {
 public:
  std::chrono::milliseconds Next() {
    return std::exchange(wait_, std::clamp(2 * wait_, kShortest, kLongest));
  }

 private:
  static constexpr std::chrono::milliseconds kShortest{50};
  static constexpr std::chrono::milliseconds kLongest{400};

  std::chrono::milliseconds wait_{0};
};

// Makes ids from 64 random bits and a count. Thread-safe.
class RequestIds {
 public:
  RequestIds();

  // A batch that has an id keeps it.
  void Assign(v1::ApplyCommandsRequest& batch);

 private:
  std::string prefix_;
  std::atomic<uint64_t> count_ = 0;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_RETRY_H_
