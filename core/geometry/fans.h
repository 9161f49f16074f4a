// The adjacency of a mesh: for each vertex, the elements that fan out from it.
#ifndef PHYSD_CORE_GEOMETRY_FANS_H_
#define PHYSD_CORE_GEOMETRY_FANS_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace physd::internal {

// Each fan lies in one piece, so that a walk round a vertex reads little
// memory.
class Fans {
 public:
  // The two vertices that follow the fan's own, round one element.
  using Blade = std::array<uint32_t, 2>;

  Fans() = default;
  // `fan_of_vertex` must be zero for each vertex, and gets the number of its
  // fan.
  Fans(std::span<const std::array<uint32_t, 3>> elements,
       const std::vector<bool>& left_out, std::span<uint32_t> fan_of_vertex);

  uint32_t VertexOf(uint32_t fan) const { return pairs_[fan][0]; }
  std::span<const Blade> BladesOf(uint32_t fan) const {
    return std::span(pairs_).subspan(fan + 1, pairs_[fan][1]);
  }

 private:
  // A fan is its vertex and its count of blades, and then those.
  std::vector<Blade> pairs_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_FANS_H_
