#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_PLAN_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_PLAN_H_

#include <algorithm>
#include <optional>
#include <string>

#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/load/plan/recording.h"

namespace physd::physctl::load {

// What a run must meet. Times are in seconds.
struct Thresholds {
  double on_time_percent = 99;
  // These two are at the 99th percentile.
  std::optional<double> lateness;
  std::optional<double> latency;
  // The longest that a daemon may be away. By default it may not be.
  std::optional<double> outage;
};

// The load to put on the daemon.
struct Plan {
  // A world's first stream carries its commands and queries. Those that watch
  // the whole world come first, and then the recording's subscribers.
  int first_recorded_stream() const { return std::max(subscribers, 1); }
  int streams_of_a_world() const {
    return first_recorded_stream() + (recording ? recording->subscribers : 0);
  }

  std::string file;
  // Makes one world, paused, once it has a name.
  v1::CreateWorldRequest creation;
  // Absent for a scene.
  std::optional<Recording> recording;
  std::string name_prefix;
  int worlds = 0;
  int most_worlds = 0;
  double seconds = 0;
  // Those that watch the whole of each world, all the time.
  int subscribers = 0;
  // To each copy of a scene.
  double commands_per_second = 0;
  bool stream_per_world = false;
  bool compact = false;
  Thresholds thresholds;
  // Ends a run as soon as it cannot have enough ticks on time.
  bool searching = false;
};

// Reads the flags and the file.
absl::StatusOr<Plan> ReadPlan(const Invocation& call);

// When the parts of one run begin, as Now() gives it.
struct Timetable {
  static Timetable StartingNow(const Plan& plan);

  double start = 0;
  // The end of the warm-up.
  double measure = 0;
  double end = 0;
  // The copies of a recording start at even intervals over this many seconds.
  double stagger = 0;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_PLAN_H_
