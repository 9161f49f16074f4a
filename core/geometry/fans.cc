#include "core/geometry/fans.h"

#include <utility>

namespace physd::internal {

Fans::Fans(std::span<const std::array<uint32_t, 3>> elements,
           const std::vector<bool>& left_out,
           std::span<uint32_t> fan_of_vertex) {
  for (size_t index = 0; index < elements.size(); ++index) {
    if (left_out[index]) continue;
    for (const uint32_t vertex : elements[index]) ++fan_of_vertex[vertex];
  }
  // Each count becomes a start.
  uint32_t total = 0;
  for (uint32_t& fan : fan_of_vertex) {
    const uint32_t blades = std::exchange(fan, total);
    total += 1 + blades;
  }
  pairs_.resize(total);
  for (size_t index = 0; index < elements.size(); ++index) {
    const auto& element = elements[index];
    for (int corner = 0; corner < 3 && !left_out[index]; ++corner) {
      const uint32_t fan = fan_of_vertex[element[corner]];
      pairs_[fan] = {element[corner], pairs_[fan][1] + 1};
      pairs_[fan + pairs_[fan][1]] = {element[(corner + 1) % 3],
                                      element[(corner + 2) % 3]};
    }
  }
}

}  // namespace physd::internal
