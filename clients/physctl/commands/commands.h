// The commands that need no folder of their own. The parser has checked their
// flags and counted their words.
#ifndef PHYSD_CLIENTS_PHYSCTL_COMMANDS_COMMANDS_H_
#define PHYSD_CLIENTS_PHYSCTL_COMMANDS_COMMANDS_H_

#include "absl/status/status.h"

namespace physd::physctl {

struct Invocation;

// worlds.cc
absl::Status Create(const Invocation& call);
absl::Status Fork(const Invocation& call);
absl::Status Delete(const Invocation& call);
absl::Status Label(const Invocation& call);
absl::Status Claim(const Invocation& call);
absl::Status Pause(const Invocation& call);
absl::Status Resume(const Invocation& call);

// inspect.cc
absl::Status List(const Invocation& call);
absl::Status Get(const Invocation& call);
absl::Status Profile(const Invocation& call);

// batches.cc
absl::Status Apply(const Invocation& call);
absl::Status Query(const Invocation& call);

// snapshots.cc
absl::Status Save(const Invocation& call);
absl::Status Forget(const Invocation& call);
absl::Status Snapshot(const Invocation& call);
absl::Status Restore(const Invocation& call);
absl::Status Export(const Invocation& call);
absl::Status Record(const Invocation& call);

// stepping.cc
absl::Status Step(const Invocation& call);
absl::Status Simulate(const Invocation& call);

// daemons.cc
absl::Status Health(const Invocation& call);
absl::Status Drain(const Invocation& call);

// watch.cc and top.cc
absl::Status Watch(const Invocation& call);
absl::Status Top(const Invocation& call);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_COMMANDS_COMMANDS_H_
