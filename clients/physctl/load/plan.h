#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_H_

#include <optional>
#include <string>

#include "physd/v1/scene.pb.h"

namespace physd::physctl::load {

// What a run must meet. Times are seconds, at the 99th percentile.
struct Thresholds {
  double on_time_percent = 99;
  std::optional<double> lateness;
  std::optional<double> latency;
};

// The load to put on the daemon.
struct Plan {
  std::string file;
  v1::Scene scene;
  std::string name_prefix;
  int worlds = 0;
  double seconds = 0;
  // To each world.
  int subscribers = 0;
  double commands_per_second = 0;
  bool stream_per_world = false;
  bool compact = false;
  bool durable = false;
  double lease_seconds = 0;
  Thresholds thresholds;
  // Ends a run as soon as it cannot have enough ticks on time.
  bool searching = false;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_H_
