#ifndef PHYSD_SERVER_HOSTING_LEASE_H_
#define PHYSD_SERVER_HOSTING_LEASE_H_

#include <atomic>
#include <chrono>

#include "server/scheduling/clock.h"

namespace physd::server {

// When a world that nobody writes to is to be deleted. Thread-safe.
class Lease {
 public:
  // A length of zero means that there is no lease.
  explicit Lease(Seconds length)
      : length_(std::chrono::duration_cast<Clock::duration>(length)) {
    Renew();
  }

  bool exists() const { return length_ != Clock::duration::zero(); }
  // It cannot end while a write is unanswered, since its client is waiting.
  Time end() const {
    return writes_ > 0 ? Clock::now() + length_ : end_.load();
  }

  void Renew() { end_ = Clock::now() + length_; }
  void BeginWrite() { ++writes_; }
  void EndWrite() {
    Renew();
    --writes_;
  }

 private:
  const Clock::duration length_;
  std::atomic<Time> end_;
  std::atomic<int> writes_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_LEASE_H_
