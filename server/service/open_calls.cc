#include "server/service/open_calls.h"

#include "absl/status/status.h"
#include "server/base/names.h"

namespace physd::server {

std::optional<Call> OpenCalls::Accept(const Call& call) {
  std::unique_lock lock(mutex_);
  const bool accepted = !cancelled_;
  count_ += accepted ? 1 : 0;
  lock.unlock();
  if (!accepted) {
    call.finish(Stopping());
    return std::nullopt;
  }
  return Call{
      [this, cancelled = call.cancelled] { return cancelled_ || cancelled(); },
      [this, finish = call.finish](const absl::Status& status) {
        finish(cancelled_ && absl::IsCancelled(status) ? Stopping() : status);
        CountFinished();
      },
      call.prefix};
}

void OpenCalls::CountFinished() {
  const std::lock_guard lock(mutex_);
  if (--count_ == 0 && cancelled_) finished_.notify_all();
}

void OpenCalls::WaitUntilFinished() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return count_ == 0; });
}

}  // namespace physd::server
