#ifndef PHYSD_SERVER_SERVICE_GRANT_H_
#define PHYSD_SERVER_SERVICE_GRANT_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "physd/v1/daemon.pb.h"
#include "physd/v1/query.pb.h"
#include "physd/v1/snapshot.pb.h"
#include "physd/v1/stream.pb.h"
#include "physd/v1/world_service.pb.h"
#include "server/base/errors.h"

namespace physd::server {

// What a caller may do.
struct Grant {
  bool operator==(const Grant&) const = default;

  bool write = true;
  // Of the worlds that it reaches, after any shard.
  std::string prefix;
  // Of others that it may read, such as templates to fork.
  std::optional<std::string> read_prefix;
};

// Each is PERMISSION_DENIED or OK.
absl::Status CheckWrite(const Grant& grant);
absl::Status CheckReach(const Grant& grant, const char* field,
                        const std::string& world, bool only_reads);

template <typename Request, typename... Others>
constexpr bool kIsOneOf = (std::is_same_v<Request, Others> || ...);

// A request that is not listed here counts as a write.
template <typename Request>
constexpr bool kOnlyReads =
    kIsOneOf<Request, v1::GetWorldRequest, v1::ListWorldsRequest,
             v1::WatchWorldsRequest, v1::QueryWorldRequest, v1::GetBodyRequest,
             v1::ListBodiesRequest, v1::GetJointRequest, v1::ListJointsRequest,
             v1::ImportSceneRequest, v1::SnapshotWorldRequest,
             v1::ExportSceneRequest, v1::RecordWorldRequest,
             v1::GetDaemonRequest, v1::Unsubscribe>;

// Requests name their worlds in `world`, `name` or `worlds`.
template <typename Request>
absl::Status Authorize(const Grant& grant, const Request& request) {
  if constexpr (!kOnlyReads<Request>) {
    PHYSD_RETURN_IF_ERROR(CheckWrite(grant));
  }
  if constexpr (requires { request.world(); }) {
    PHYSD_RETURN_IF_ERROR(
        CheckReach(grant, "world", request.world(), kOnlyReads<Request>));
  }
  if constexpr (requires { request.name(); }) {
    PHYSD_RETURN_IF_ERROR(
        CheckReach(grant, "name", request.name(), kOnlyReads<Request>));
  }
  if constexpr (requires { request.worlds(); }) {
    for (const std::string& world : request.worlds())
      PHYSD_RETURN_IF_ERROR(
          CheckReach(grant, "worlds", world, kOnlyReads<Request>));
  }
  return absl::OkStatus();
}

absl::Status Authorize(const Grant& grant, const v1::Input& input);
absl::Status Authorize(const Grant& grant, const v1::ForkWorldRequest& request);
absl::Status Authorize(const Grant& grant,
                       const v1::DrainDaemonRequest& request);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_GRANT_H_
