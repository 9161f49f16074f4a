// The vertices of a SeparationHint, as a pair keeps them between steps.
#ifndef PHYSD_CORE_GEOMETRY_PACKED_SIMPLEX_H_
#define PHYSD_CORE_GEOMETRY_PACKED_SIMPLEX_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/geometry/separation.h"

namespace physd::internal {

// A byte for each vertex. Any vertex is a sound start, so a larger index may be
// cut short.
using PackedSimplex = std::array<uint16_t, 3>;

inline PackedSimplex PackSimplex(const SeparationHint& hint) {
  PackedSimplex simplex;
  for (size_t i = 0; i < simplex.size(); ++i)
    simplex[i] = (hint.vertices[i] & 0xFF) | (hint.vertices[i] >> 16) << 8;
  return simplex;
}

inline SeparationHint UnpackHint(Vec3 normal, uint32_t count,
                                 const PackedSimplex& simplex) {
  const auto unpack = [](uint32_t two) {
    return (two & 0xFF) | (two >> 8) << 16;
  };
  return {normal,
          count,
          {unpack(simplex[0]), unpack(simplex[1]), unpack(simplex[2])}};
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_PACKED_SIMPLEX_H_
