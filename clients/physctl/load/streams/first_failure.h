#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_FIRST_FAILURE_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_FIRST_FAILURE_H_

#include <mutex>

#include "absl/status/status.h"
#include "clients/physctl/base/clock.h"

namespace physd::physctl::load {

// The first sign, from any thread, that a daemon or a stream has been lost.
class FirstFailure {
 public:
  // For a call that had no answer, `time` is when it was made. OK is ignored.
  void Note(const absl::Status& status, double time = Now()) {
    const std::lock_guard lock(mutex_);
    if (status_.ok()) time_ = time;
    status_.Update(status);
  }
  void Clear() {
    const std::lock_guard lock(mutex_);
    status_ = absl::OkStatus();
  }

  absl::Status status() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }
  double time() const {
    const std::lock_guard lock(mutex_);
    return time_;
  }

 private:
  mutable std::mutex mutex_;
  absl::Status status_;
  double time_ = 0;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_FIRST_FAILURE_H_
