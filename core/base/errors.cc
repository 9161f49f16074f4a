#include "physd/errors.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"

namespace physd {
namespace {

constexpr char kFieldPayload[] = "physd/field";
constexpr char kAfterField[] = ": ";

// Only a map's key, in brackets, may hold any other character.
bool IsPath(std::string_view field) {
  return field.substr(0, field.find('[')).find_first_of(" -/:") ==
         std::string_view::npos;
}

absl::Status Reworded(const absl::Status& status, absl::string_view message) {
  absl::Status result(status.code(), message);
  status.ForEachPayload([&](absl::string_view name, const absl::Cord& value) {
    if (name != kFieldPayload) result.SetPayload(name, value);
  });
  return result;
}

}  // namespace

std::string FieldOf(const absl::Status& status) {
  return std::string(status.GetPayload(kFieldPayload).value_or(absl::Cord()));
}

absl::Status WithoutField(const absl::Status& status) {
  const std::string field = FieldOf(status);
  if (field.empty()) return status;
  return Reworded(status,
                  status.message().substr((field + kAfterField).size()));
}

absl::Status AtField(std::string_view field, const absl::Status& status) {
  if (status.ok()) return status;
  const std::string path(field);
  absl::Status result =
      Reworded(status, absl::StrCat(path, kAfterField, status.message()));
  if (IsPath(path)) result.SetPayload(kFieldPayload, absl::Cord(path));
  return result;
}

absl::Status InField(std::string_view field, const absl::Status& status) {
  if (status.ok()) return status;
  const std::string inner = FieldOf(status);
  if (inner.empty()) return AtField(field, status);
  return AtField(absl::StrCat(std::string(field), ".", inner),
                 WithoutField(status));
}

absl::Status InField(std::string_view field, size_t index,
                     const absl::Status& status) {
  if (status.ok()) return status;
  return InField(absl::StrCat(std::string(field), "[", index, "]"), status);
}

}  // namespace physd
