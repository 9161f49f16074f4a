#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_DAEMON_COUNTERS_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_DAEMON_COUNTERS_H_

#include <cstdint>
#include <mutex>
#include <optional>

#include "clients/physctl/load/streams/shard_context.h"

namespace physd::physctl::load {

// Reads one daemon's totals of ticks and processor time. Thread-safe.
class DaemonCounters {
 public:
  DaemonCounters(ShardContext& context, std::optional<uint32_t> shard)
      : context_(context), shard_(shard) {}

  // Takes the reading that the next is compared with.
  absl::Status Start();
  // AddTo does nothing from now until the next Start.
  void Stop();
  // Adds what has been counted since the last reading.
  void AddTo(Totals& totals);
  uint64_t resident_bytes();

 private:
  ShardContext& context_;
  const std::optional<uint32_t> shard_;
  std::mutex mutex_;
  std::optional<v1::Daemon> last_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_DAEMON_COUNTERS_H_
