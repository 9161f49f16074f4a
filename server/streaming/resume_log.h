#ifndef PHYSD_SERVER_STREAMING_RESUME_LOG_H_
#define PHYSD_SERVER_STREAMING_RESUME_LOG_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include "server/scheduling/clock.h"
#include "server/scheduling/memory_budget.h"
#include "server/sim/changes.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// How long a dropped subscriber has to resume.
inline constexpr Seconds kResumeWindow(10);

// The changes behind a group's recent frames, for those who resume.
class ResumeLog {
 public:
  explicit ResumeLog(uint64_t sequence = 0) : start_(sequence) {}

  uint64_t last_sequence() const {
    return entries_.empty() ? start_ : entries_.back().sequence;
  }

  // It forgets the oldest, and many more under pressure.
  void Add(uint64_t sequence, SharedChanges changes, MemoryBudget& memory);

  // All that came after the frame with this sequence, or null if that frame was
  // another group's or has been forgotten.
  std::unique_ptr<Changes> Since(uint64_t sequence) const;

 private:
  struct Entry {
    uint64_t sequence;
    Time time;
    SharedChanges changes;
  };

  // There is an entry for each sequence that was sent after this one.
  uint64_t start_;
  std::deque<Entry> entries_;
  size_t size_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_RESUME_LOG_H_
