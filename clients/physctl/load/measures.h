// What a run finds. Times are in seconds.
#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_MEASURES_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_MEASURES_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "clients/physctl/load/histogram.h"

namespace physd::physctl::load {

// Totals over some stretch of time.
struct Tally {
  void Merge(const Tally& other);
  double OnTimePercent() const;

  double seconds = 0;
  // From when a tick was due until a subscriber had it.
  Histogram lateness;
  // From when a command was due to be sent until a frame showed it.
  Histogram latency;
  // From when a command was due to be sent until it was.
  Histogram own_lateness;
  uint64_t frames = 0;
  uint64_t bytes = 0;
  // Ticks that reached a subscriber only as part of a later frame.
  uint64_t merged_ticks = 0;
  uint64_t dropped_ticks = 0;
  // As the daemons count them.
  uint64_t timely_ticks = 0;
  uint64_t late_ticks = 0;
  double daemon_cpu_seconds = 0;
  double own_cpu_seconds = 0;
};

// A stretch of a run, small enough to keep for the charts.
struct Moment {
  // `end` is from the start of the measurement.
  static Moment Of(const Tally& tally, double end);

  double end = 0;
  double late_percent = 0;
  double lateness_p50 = 0;
  double lateness_p99 = 0;
  double latency_p50 = 0;
  double latency_p99 = 0;
  double bytes_per_second = 0;
  double daemon_cores = 0;
  double own_cores = 0;
};

// What went wrong at any time in a run, and how often.
using Problems = std::map<std::string, uint64_t>;

struct Result {
  bool passed() const { return failures.empty(); }

  int worlds = 0;
  int shards = 0;
  int streams = 0;
  double tick_rate_hz = 0;
  Tally total;
  std::vector<Moment> moments;
  // These two cover the warm-up too, and count each subscriber's.
  uint64_t events = 0;
  uint64_t missing_events = 0;
  // At the end, in all worlds and all daemons.
  uint64_t awake_bodies = 0;
  uint64_t resident_bytes = 0;
  std::vector<std::string> failures;
};

// Gathers from all the threads of a run.
class Recorder {
 public:
  template <typename Edit>
  void Record(Edit edit) {
    const std::lock_guard lock(mutex_);
    edit(tally_);
  }
  void Complain(const std::string& problem, uint64_t times = 1);

  // Returns all since the last call.
  Tally Take();
  Problems problems();

 private:
  std::mutex mutex_;
  Tally tally_;
  Problems problems_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_MEASURES_H_
