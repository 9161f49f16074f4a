// The running totals of worlds and daemons, and the differences of readings.
#ifndef PHYSD_CLIENTS_PHYSCTL_BASE_COUNTERS_H_
#define PHYSD_CLIENTS_PHYSCTL_BASE_COUNTERS_H_

#include <array>

#include "physd/v1/daemon.pb.h"
#include "physd/v1/world.pb.h"

namespace physd::physctl {

// A kind of work that a world is charged for.
struct CostPart {
  const char* name;
  double (v1::Profile::*seconds)() const;
};

// Together they are all of a world's time.
inline constexpr std::array<CostPart, 5> kCostParts = {{
    {"steps", &v1::Profile::step_seconds},
    {"edits", &v1::Profile::edit_seconds},
    {"queries", &v1::Profile::query_seconds},
    {"publishing", &v1::Profile::publish_seconds},
    {"storing", &v1::Profile::store_seconds},
}};

double WholeSeconds(const v1::Profile& profile);

// `later`, with only the steps and times that were added since `earlier`. It
// has no slowest step, which cannot be told from two readings.
v1::Profile ProfileSince(const v1::Profile& earlier, v1::Profile later);

// Whether any total has fallen, so that the two cannot be subtracted.
bool HasRestarted(const v1::Daemon& earlier, const v1::Daemon& later);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_BASE_COUNTERS_H_
