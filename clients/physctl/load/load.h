#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_LOAD_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_LOAD_H_

#include "absl/status/status.h"

namespace physd::physctl {

struct Invocation;

namespace load {

// The most that one stream can watch.
inline constexpr int kMostWorlds = 10'000;

}  // namespace load

// The command that puts a load on a daemon or a fleet, and reports how it did.
absl::Status Load(const Invocation& call);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_LOAD_H_
