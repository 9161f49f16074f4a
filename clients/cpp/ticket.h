#ifndef PHYSD_CLIENTS_CPP_TICKET_H_
#define PHYSD_CLIENTS_CPP_TICKET_H_

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "absl/status/statusor.h"
#include "clients/cpp/retry.h"
#include "physd/v1/stream.pb.h"

namespace physd::client {

using ErrorHandler = std::function<void(const absl::Status&)>;

// Where the outcome of an input is kept for its futures. Thread-safe.
//
// Report and its destructor call the user's handler, and the latter may wait
// for a stop callback, so the session's mutex must not be held then.
class Ticket {
 public:
  // What a future may ask of the session that has its input.
  struct Actions {
    std::function<void()> flush;
    std::function<void()> cancel;
  };

  Ticket(std::shared_ptr<const ErrorHandler> on_error, Actions actions)
      : on_error_(std::move(on_error)), actions_(std::move(actions)) {}
  ~Ticket() {
    on_stop_.reset();
    if (outcome_) Report();
  }

  // Passes on its failure once, unless that has been seen. It must have
  // finished.
  void Report() {
    if (!outcome_->ok() && !seen_.exchange(true))
      (*on_error_)(outcome_->status());
  }

  // At most once, before any future has it.
  void CancelOn(const std::stop_token& stop) {
    if (stop.stop_possible()) on_stop_.emplace(stop, [this] { Cancel(); });
  }

  void Cancel() {
    if (WaitUntil(Time::min())) return;
    MarkSeen();
    actions_.cancel();
  }

  // Keeps its failure from the error handler.
  void MarkSeen() { seen_ = true; }

  void Finish(absl::StatusOr<v1::Reply> outcome) {
    const std::lock_guard lock(mutex_);
    outcome_ = std::move(outcome);
    finished_.notify_all();
  }

  // Returns whether it has finished.
  bool WaitUntil(Time deadline) {
    const bool waits = deadline > Clock::now();
    if (waits) actions_.flush();
    std::unique_lock lock(mutex_);
    const auto has_finished = [this] { return outcome_.has_value(); };
    return waits ? finished_.wait_until(lock, deadline, has_finished)
                 : has_finished();
  }

  // Waits for it. It never changes afterwards.
  const absl::StatusOr<v1::Reply>& Outcome() {
    MarkSeen();
    if (!WaitUntil(Time::min())) WaitUntil(Time::max());
    return *outcome_;
  }

 private:
  const std::shared_ptr<const ErrorHandler> on_error_;
  const Actions actions_;
  std::atomic<bool> seen_ = false;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::optional<absl::StatusOr<v1::Reply>> outcome_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_TICKET_H_
