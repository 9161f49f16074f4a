#ifndef PHYSD_SERVER_SERVICE_OPEN_CALLS_H_
#define PHYSD_SERVER_SERVICE_OPEN_CALLS_H_

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "server/scheduling/call.h"

namespace physd::server {

// Counts the calls that have not finished, so that the daemon can cancel them
// and wait for them before their transport goes. Thread-safe.
class OpenCalls {
 public:
  // Returns the call to serve in its place. Once Cancel has been called, it
  // finishes the call with UNAVAILABLE instead.
  std::optional<Call> Accept(const Call& call);

  // A call that gives up for this ends with UNAVAILABLE.
  void Cancel() { cancelled_ = true; }
  void WaitUntilFinished();

 private:
  void CountFinished();

  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::condition_variable finished_;
  int count_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_OPEN_CALLS_H_
