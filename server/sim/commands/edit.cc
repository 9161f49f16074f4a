#include "server/sim/commands/edit.h"

#include "absl/strings/str_cat.h"

namespace physd::server {
namespace {

constexpr size_t kLongestName = 256;
constexpr size_t kLongestUserData = 4096;

absl::Status NoSuch(std::string_view field, const char* kind, uint64_t id) {
  return AtField(
      field, absl::NotFoundError(absl::StrCat("there is no ", kind, " ", id)));
}

absl::Status CheckLength(const char* field, const std::string& text,
                         size_t longest) {
  if (text.size() <= longest) return absl::OkStatus();
  return InvalidField(field, "must be at most ", longest, " bytes, but is ",
                      text.size());
}

}  // namespace

absl::Status Missing(std::string_view field, BodyId id) {
  return NoSuch(field, "body", Number(id));
}

absl::Status Missing(std::string_view field, ColliderId id) {
  return NoSuch(field, "collider", Number(id));
}

absl::Status Missing(std::string_view field, JointId id) {
  return NoSuch(field, "joint", Number(id));
}

absl::Status IdTaken(uint64_t id) {
  return AtField(
      "id", absl::AlreadyExistsError(absl::StrCat(id, " is already taken")));
}

absl::Status WrongKindOfBody(BodyId id, const char* kind) {
  return AtField("id", absl::FailedPreconditionError(absl::StrCat(
                           "body ", Number(id), " is not ", kind)));
}

absl::Status CheckNameLength(const std::string& name) {
  return CheckLength("name", name, kLongestName);
}

absl::Status CheckUserDataLength(const std::string& user_data) {
  return CheckLength("user_data", user_data, kLongestUserData);
}

}  // namespace physd::server
