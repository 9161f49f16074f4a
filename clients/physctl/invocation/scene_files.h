// Sends scene and snapshot files to the daemon.
#ifndef PHYSD_CLIENTS_PHYSCTL_INVOCATION_SCENE_FILES_H_
#define PHYSD_CLIENTS_PHYSCTL_INVOCATION_SCENE_FILES_H_

#include <string>

#include "clients/physctl/invocation/invocation.h"

namespace physd::physctl {

// Has the daemon convert a scene file, and prints its warnings.
absl::StatusOr<ImportedScene> ImportFile(const Invocation& call,
                                         const std::string& file,
                                         bool include_nodes = false);

// Fills in the request's scene or snapshot from `file`, sends it, and prints
// the warnings.
absl::StatusOr<v1::CreateWorldResponse> CreateFromFile(
    const Invocation& call, const std::string& file,
    v1::CreateWorldRequest request);

// Adds the file's name to an error about a request's scene or snapshot, and
// leaves any other as it is.
absl::Status AboutFile(const std::string& file, const absl::Status& status);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_INVOCATION_SCENE_FILES_H_
