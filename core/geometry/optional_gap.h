// A gap, or no answer.
#ifndef PHYSD_CORE_GEOMETRY_OPTIONAL_GAP_H_
#define PHYSD_CORE_GEOMETRY_OPTIONAL_GAP_H_

#include <cmath>
#include <limits>
#include <optional>

namespace physd::internal {

// It fits in a register. GCC returns a std::optional<float> through memory, by
// two narrow stores and a wide load, which stalls.
class OptionalGap {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  OptionalGap(std::nullopt_t /*none*/) {}
  OptionalGap(float gap) : gap_(gap) {}
  // NOLINTEND(google-explicit-constructor)

  explicit operator bool() const { return !std::isnan(gap_); }
  float operator*() const { return gap_; }

 private:
  float gap_ = std::numeric_limits<float>::quiet_NaN();
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_OPTIONAL_GAP_H_
