#ifndef PHYSD_CLIENTS_PHYSCTL_PREVIEW_PREVIEW_H_
#define PHYSD_CLIENTS_PHYSCTL_PREVIEW_PREVIEW_H_

#include "absl/status/status.h"

namespace physd::physctl {

struct Invocation;

// The command that keeps a world in step with a file.
absl::Status Preview(const Invocation& call);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_PREVIEW_PREVIEW_H_
