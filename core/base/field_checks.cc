#include "core/base/field_checks.h"

#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "physd/errors.h"

namespace physd::internal {

FieldChecks& FieldChecks::Fail(std::string_view field,
                               std::string_view problem) {
  if (!status_.ok()) return *this;
  status_ = AtField(field, absl::InvalidArgumentError(std::string(problem)));
  return *this;
}

FieldChecks& FieldChecks::FailRange(std::string_view field, double value,
                                    double low, double high) {
  return Fail(field, absl::StrCat("must be from ", low, " to ", high,
                                  ", but is ", value));
}

FieldChecks& FieldChecks::FailRange(std::string_view field,
                                    const Vector3& value, double low,
                                    double high) {
  return Nested(field, FieldChecks()
                           .Range("x", value.x, low, high)
                           .Range("y", value.y, low, high)
                           .Range("z", value.z, low, high)
                           .status());
}

FieldChecks& FieldChecks::Range(std::string_view field,
                                const std::optional<Vector3>& value, double low,
                                double high) {
  return value ? Range(field, *value, low, high) : *this;
}

FieldChecks& FieldChecks::Rotation(std::string_view field,
                                   const Quaternion& value) {
  const double length = std::sqrt(value.x * value.x + value.y * value.y +
                                  value.z * value.z + value.w * value.w);
  if (length >= 0.5 && length <= 2) return *this;
  return Require(
      field, false,
      absl::StrCat("must be a unit quaternion, but its length is ", length));
}

FieldChecks& FieldChecks::Nested(std::string_view field,
                                 const absl::Status& inner) {
  if (!inner.ok()) status_.Update(InField(field, inner));
  return *this;
}

FieldChecks& FieldChecks::Nested(std::string_view field, size_t index,
                                 const absl::Status& inner) {
  if (!inner.ok()) status_.Update(InField(field, index, inner));
  return *this;
}

}  // namespace physd::internal
