#ifndef PHYSD_SERVER_SCHEDULING_MEMORY_BUDGET_H_
#define PHYSD_SERVER_SCHEDULING_MEMORY_BUDGET_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/memory_limit.h"
#include "server/scheduling/clock.h"

namespace physd::server {

uint64_t ResidentBytes();

// Holds the process to --max-memory-mib. What is in use is the resident memory,
// which counts every library's share, plus what work under way has reserved.
//
//   up to 3/4 of the limit  Nothing is held back.
//   from 3/4                Under pressure: slow readers lose their buffers.
//   from 7/8                New work is refused, and large worlds cannot grow.
//   from the limit          Small worlds cannot grow either.
//
// So whoever fills the daemon is refused while there is still room for the
// others to run. Thread-safe.
class MemoryBudget final : public MemoryLimit {
 public:
  explicit MemoryBudget(int64_t limit_mib);

  absl::StatusOr<Reservation> Reserve(size_t bytes,
                                      size_t world_bytes) override;
  // For a request or a response. Small ones pass however full the daemon is,
  // while few are held, or nobody could delete the cause.
  absl::StatusOr<Reservation> ReserveMessage(size_t bytes);
  // Counts a message that is in memory among those, until it is dropped.
  Reservation HoldMessage(size_t bytes);
  // Whether new work would be refused. It never waits for the allocator.
  absl::Status CheckRoom();

  bool under_pressure() { return UsedBytes() > limit_ / 4 * 3; }
  bool exceeded() { return UsedBytes() > limit_; }
  size_t limit_bytes() const { return limit_; }
  // What new work could still reserve.
  size_t AvailableBytes();
  // The error for work that needs `bytes`.
  absl::Status Refusal(size_t bytes) const;

  // Says that much has been freed, which the allocator keeps until Trim.
  void NoteFreed() { freed_ = true; }
  // Gives free memory back to the system, if there may be much. It takes the
  // allocator's locks, so call it seldom.
  void Trim();

 private:
  size_t NewWorkCeiling() const { return limit_ / 8 * 7; }
  size_t UsedBytes();
  bool TryReserve(size_t bytes, size_t ceiling);
  absl::StatusOr<Reservation> ReserveBelow(size_t bytes, size_t ceiling,
                                           bool frees_much);
  void Release(size_t bytes);
  // Needs the mutex.
  void Sample();

  const size_t limit_;
  std::atomic<size_t> message_bytes_ = 0;
  std::atomic<bool> freed_ = false;
  std::atomic<size_t> resident_after_trim_ = 0;

  // These change under the mutex.
  std::mutex mutex_;
  std::atomic<Time> next_sample_ = Time::min();
  std::atomic<size_t> resident_ = 0;
  std::atomic<size_t> reserved_ = 0;
  // Of reservations that have ended since the sample, which may have missed
  // what they allocated.
  size_t released_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_MEMORY_BUDGET_H_
