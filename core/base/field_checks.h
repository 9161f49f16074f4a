#ifndef PHYSD_CORE_BASE_FIELD_CHECKS_H_
#define PHYSD_CORE_BASE_FIELD_CHECKS_H_

#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "physd/vector.h"

namespace physd::internal {

// Checks fields one after another, and keeps the first failure as
// INVALID_ARGUMENT with the field's path.
class FieldChecks {
 public:
  // NaN is in no range.
  FieldChecks& Range(std::string_view field, double value, double low,
                     double high) {
    return IsIn(value, low, high) ? *this : FailRange(field, value, low, high);
  }
  FieldChecks& Range(std::string_view field, const std::optional<double>& value,
                     double low, double high) {
    return value ? Range(field, *value, low, high) : *this;
  }
  FieldChecks& Range(std::string_view field, const Vector3& value, double low,
                     double high) {
    return IsIn(value.x, low, high) && IsIn(value.y, low, high) &&
                   IsIn(value.z, low, high)
               ? *this
               : FailRange(field, value, low, high);
  }
  FieldChecks& Range(std::string_view field,
                     const std::optional<Vector3>& value, double low,
                     double high);
  FieldChecks& Rotation(std::string_view field, const Quaternion& value);
  FieldChecks& Require(std::string_view field, bool holds,
                       std::string_view problem) {
    return holds ? *this : Fail(field, problem);
  }
  // Takes over a failure of the checks of a field's own fields.
  FieldChecks& Nested(std::string_view field, const absl::Status& inner);
  FieldChecks& Nested(std::string_view field, size_t index,
                      const absl::Status& inner);

  const absl::Status& status() const { return status_; }

 private:
  static bool IsIn(double value, double low, double high) {
    return value >= low && value <= high;
  }
  FieldChecks& Fail(std::string_view field, std::string_view problem);
  FieldChecks& FailRange(std::string_view field, double value, double low,
                         double high);
  FieldChecks& FailRange(std::string_view field, const Vector3& value,
                         double low, double high);

  absl::Status status_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_FIELD_CHECKS_H_
