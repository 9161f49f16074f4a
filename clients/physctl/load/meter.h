#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_METER_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_METER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "clients/physctl/load/measures.h"
#include "physd/client.h"

namespace physd::physctl::load {

// Reads the counters of the daemons, and of this process.
class Meter {
 public:
  // Each of `shards` is a ShardPrefix.
  Meter(const Client& client, const std::set<std::string>& shards,
        Recorder& recorder);

  // All that has been recorded and counted since the last reading.
  Tally Read();
  uint64_t resident_bytes() const;

 private:
  const Client& client_;
  Recorder& recorder_;
  std::map<std::optional<uint32_t>, v1::Daemon> daemons_;
  double time_ = 0;
  double own_cpu_seconds_ = 0;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_METER_H_
