// The calls that save, restore, copy and write worlds. Each is as in
// WorldService.
#ifndef PHYSD_EMBEDDED_SNAPSHOT_CALLS_H_
#define PHYSD_EMBEDDED_SNAPSHOT_CALLS_H_

#include "absl/status/status.h"
#include "embedded/engine.h"
#include "physd/v1/world_service.pb.h"

namespace physd::embedded {

absl::Status Handle(Engine& engine, const v1::SaveWorldRequest& request,
                    v1::SaveWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::DeleteSaveRequest& request,
                    v1::DeleteSaveResponse& response);
absl::Status Handle(Engine& engine, const v1::RestoreWorldRequest& request,
                    v1::RestoreWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::ForkWorldRequest& request,
                    v1::ForkWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::SnapshotWorldRequest& request,
                    v1::SnapshotWorldResponse& response);
absl::Status Handle(Engine& engine, const v1::ExportSceneRequest& request,
                    v1::ExportSceneResponse& response);

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_SNAPSHOT_CALLS_H_
