#include "server/service/grant.h"

#include <string_view>

#include "absl/strings/str_cat.h"

namespace physd::server {

absl::Status CheckWrite(const Grant& grant) {
  return grant.write ? absl::OkStatus()
                     : absl::PermissionDeniedError("the token is read-only");
}

absl::Status CheckReach(const Grant& grant, const char* field,
                        const std::string& world) {
  if (std::string_view(world)
          .substr(world.find('/') + 1)
          .starts_with(grant.prefix))
    return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      field, ": the token reaches only worlds whose names start with ",
      Quote(grant.prefix)));
}

absl::Status Authorize(const Grant& grant, const v1::Input& input) {
  switch (input.kind_case()) {
    case v1::Input::kApply:
      return Authorize(grant, input.apply());
    case v1::Input::kQuery:
      return Authorize(grant, input.query());
    case v1::Input::kWatch:
      return Authorize(grant, input.watch());
    case v1::Input::kUnwatch:
      return CheckReach(grant, "unwatch", input.unwatch());
    case v1::Input::KIND_NOT_SET:
      break;
  }
  return absl::OkStatus();
}

absl::Status Authorize(const Grant& grant,
                       const v1::DrainDaemonRequest& /*request*/) {
  if (grant.prefix.empty()) return CheckWrite(grant);
  return absl::PermissionDeniedError(
      "the token reaches only some worlds, and so cannot drain the daemon");
}

}  // namespace physd::server
