#include "server/service/grant.h"

#include <string_view>

#include "absl/strings/str_cat.h"

namespace physd::server {

absl::Status CheckWrite(const Grant& grant) {
  return grant.write ? absl::OkStatus()
                     : absl::PermissionDeniedError("the token is read-only");
}

absl::Status CheckReach(const Grant& grant, const char* field,
                        const std::string& world, bool only_reads) {
  const std::string_view name =
      std::string_view(world).substr(world.find('/') + 1);
  if (name.starts_with(grant.prefix)) return absl::OkStatus();
  if (grant.read_prefix && name.starts_with(*grant.read_prefix))
    return only_reads
               ? absl::OkStatus()
               : AtField(field, absl::PermissionDeniedError(
                                    "the token may only read this world"));
  return AtField(field,
                 absl::PermissionDeniedError(absl::StrCat(
                     "the token reaches only worlds whose names start with ",
                     Quote(grant.prefix))));
}

absl::Status Authorize(const Grant& grant,
                       const v1::ForkWorldRequest& request) {
  PHYSD_RETURN_IF_ERROR(CheckWrite(grant));
  PHYSD_RETURN_IF_ERROR(
      CheckReach(grant, "world", request.world(), /*only_reads=*/true));
  return CheckReach(grant, "name", request.name(), /*only_reads=*/false);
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
      return CheckReach(grant, "unwatch", input.unwatch(), /*only_reads=*/true);
    case v1::Input::kUnsubscribe:
      return Authorize(grant, input.unsubscribe());
    case v1::Input::kStep:
      return Authorize(grant, input.step());
    case v1::Input::kSave:
      return Authorize(grant, input.save());
    case v1::Input::kRestore:
      return Authorize(grant, input.restore());
    case v1::Input::kPause:
      return Authorize(grant, input.pause());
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
