#ifndef PHYSD_SERVER_SCHEDULING_ADMISSION_H_
#define PHYSD_SERVER_SCHEDULING_ADMISSION_H_

#include <array>
#include <atomic>
#include <cstdint>

#include "absl/status/status.h"

namespace physd::server {

// What the whole daemon may hold. Each has a flag, --max-NAME.
struct Capacity {
  int64_t worlds = 10'000;
  int64_t streams = 10'000;
  int64_t subscribers = 100'000;
  int64_t load_percent = 80;
  int64_t memory_mib = INT32_MAX;
  int64_t request_mib = 256;
};

// Counts what the daemon holds, and decides whether it has room for more. The
// metrics and GetDaemon read these counts. Thread-safe.
class Admission {
 public:
  enum Count : uint8_t {
    kWorlds,
    // Names that are taken by a world that is damaged or is being created.
    kReservedNames,
    kDamagedWorlds,
    kStreams,
    kSubscribers,
    kAwakeBodies,
    kContacts,
    kOverrunningWorlds,
    kStoppedWorlds,
    // These two are in millionths of a thread. The first is the time that
    // running worlds need to keep up. The second is taken by work that has no
    // deadline or cannot meet it, and so gets only what the first leaves.
    kRealTimeLoad,
    kSpareTimeLoad,
    kCountCount,
  };
  static constexpr double kLoadOfAThread = 1e6;

  Admission(const Capacity& capacity, int threads)
      : capacity_(capacity), threads_(threads) {}

  void Add(Count count, int64_t change) { counts_[count] += change; }
  int64_t operator[](Count count) const { return counts_[count]; }

  // As shares of all the threads' time. See Daemon.load.
  double real_time_load() const { return ShareOf(kRealTimeLoad); }
  double load() const;

  bool draining() const { return draining_; }
  void set_draining(bool draining) { draining_ = draining; }

  // Each is RESOURCE_EXHAUSTED or OK.
  absl::Status CheckWorld() const;
  absl::Status CheckStream() const;
  absl::Status CheckSubscribers(int64_t more) const;

 private:
  double ShareOf(Count load) const {
    return static_cast<double>(counts_[load]) / (kLoadOfAThread * threads_);
  }

  const Capacity capacity_;
  const int threads_;
  std::array<std::atomic<int64_t>, kCountCount> counts_ = {};
  std::atomic<bool> draining_ = false;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_ADMISSION_H_
