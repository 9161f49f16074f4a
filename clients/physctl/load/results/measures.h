// What a run finds. Times are in seconds.
#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_MEASURES_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_MEASURES_H_

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clients/physctl/base/counters.h"
#include "clients/physctl/load/results/histogram.h"

namespace physd::physctl::load {

// Totals over some stretch of time.
struct Totals {
  void Merge(const Totals& other);
  double OnTimePercent() const;

  double seconds = 0;
  // From when a tick was due until a subscriber had it.
  Histogram lateness;
  // From when a command was due to be sent until a frame showed it.
  Histogram latency;
  // From when a query was due to be sent until it was answered.
  Histogram query_latency;
  // From when an input was due to be sent until it was.
  Histogram own_lateness;
  uint64_t frames = 0;
  uint64_t bytes = 0;
  // Ticks that reached a subscriber only as part of a later frame.
  uint64_t merged_ticks = 0;
  // As the daemons count them.
  uint64_t timely_ticks = 0;
  uint64_t late_ticks = 0;
  double daemon_cpu_seconds = 0;
  double own_cpu_seconds = 0;
};

// A stretch of a run, small enough to keep for the charts.
struct Sample {
  // `end` is from the start of the measurement.
  static Sample Of(const Totals& totals, double end);

  double end = 0;
  double late_percent = 0;
  double lateness_p50 = 0;
  double lateness_p99 = 0;
  double latency_p50 = 0;
  double latency_p99 = 0;
  double query_p50 = 0;
  double query_p99 = 0;
  double bytes_per_second = 0;
  double daemon_cores = 0;
  double own_cores = 0;
};

// What became of commands, or of queries, in a whole run with its warm-up.
struct RequestCounts {
  uint64_t sent = 0;
  // Commands whose target was gone.
  uint64_t skipped = 0;
  // Those of a batch that the daemon refused.
  uint64_t refused = 0;
  // Those that had no answer.
  uint64_t lost = 0;
};

// A time for which one daemon's part of the load stopped.
struct Interruption {
  std::optional<uint32_t> shard;
  std::string reason;
  // From the start of the run, warm-up included.
  double start = 0;
  double seconds = 0;
  // Whether the load came back before the run was over.
  bool recovered = false;
  int worlds_remade = 0;
  int worlds_resumed = 0;
  // Commands and queries that were waiting for an answer.
  uint64_t requests_lost = 0;
};

struct Result {
  bool passed() const { return failures.empty(); }

  int worlds = 0;
  int shards = 0;
  int streams = 0;
  double tick_rate_hz = 0;
  Totals total;
  std::vector<Sample> samples;
  RequestCounts commands;
  RequestCounts queries;
  // These two cover the warm-up too, and count each subscriber's.
  uint64_t events = 0;
  uint64_t missing_events = 0;
  // The recorded subscriptions that began.
  uint64_t subscriptions = 0;
  // How often a copy came to the end of the recording and started over.
  uint64_t replays_restarted = 0;
  // The seconds a second that all the worlds took, for each of kCostParts.
  std::array<double, kCostParts.size()> world_cores = {};
  uint64_t dropped_ticks = 0;
  // At the end, in all worlds and all daemons.
  uint64_t awake_bodies = 0;
  uint64_t resident_bytes = 0;
  std::vector<Interruption> interruptions;
  // What else went wrong at any time in the run, and how often.
  std::map<std::string, uint64_t> problems;
  // The daemon's, about the file.
  std::vector<std::string> warnings;
  std::vector<std::string> failures;
};

double WorldCores(const Result& result);

// Gathers from all the threads of a run.
class Collector {
 public:
  // Adds to the totals of the present stretch of time.
  template <typename Edit>
  void Measure(Edit edit) {
    const std::lock_guard lock(mutex_);
    edit(totals_);
  }
  // Adds to what is kept for the whole run.
  template <typename Edit>
  void Count(Edit edit) {
    const std::lock_guard lock(mutex_);
    edit(result_);
  }
  void AddProblem(const std::string& problem, uint64_t times = 1);

  // Ends the present stretch, and returns its totals.
  Totals TakeTotals();
  Result result();

 private:
  std::mutex mutex_;
  Totals totals_;
  Result result_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_MEASURES_H_
