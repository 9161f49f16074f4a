#include "core/geometry/qhull_facets.h"

#include <libqhull_r/libqhull_r.h>

#include <cstdio>
#include <memory>
#include <string>

namespace physd::internal {
namespace {

// Qhull insists on a stream for its messages, and falls back on stderr.
FILE* NullStream() {
#ifdef _WIN32
  static FILE* const kStream = std::fopen("NUL", "w");
#else
  // Writes to it fail once its one byte is full.
  static FILE* const kStream = fmemopen(nullptr, 1, "w");
#endif
  return kStream;
}

std::vector<Facet> ReadFacets(qhT* qhull, int dimensions) {
  std::vector<Facet> facets;
  for (facetT* source = qhull->facet_list; source->next != nullptr;
       source = source->next) {
    Facet& facet = facets.emplace_back();
    for (int axis = 0; axis < dimensions; ++axis) {
      facet.normal[axis] = source->normal[axis];
    }
    for (const setelemT* entry = source->vertices->e; entry->p != nullptr;
         ++entry) {
      facet.points.push_back(
          qh_pointid(qhull, static_cast<vertexT*>(entry->p)->point));
    }
  }
  return facets;
}

// Centred and scaled to unit size, so that one tolerance fits every hull.
std::vector<double> UnitCoordinates(std::span<const DVec3> points,
                                    int dimensions) {
  double size = 1e-300;
  for (const DVec3& point : points) {
    size = std::max(size, distance(point, points[0]));
  }
  std::vector<double> coordinates;
  for (const DVec3& point : points) {
    for (int axis = 0; axis < dimensions; ++axis) {
      coordinates.push_back((point[axis] - points[0][axis]) / size);
    }
  }
  return coordinates;
}

}  // namespace

std::vector<Facet> FindFacets(std::span<const DVec3> points, int dimensions) {
  if (std::ssize(points) <= dimensions) return {};
  std::vector<double> coordinates = UnitCoordinates(points, dimensions);
  FILE* const log = NullStream();
  const auto qhull = std::make_unique<qhT>();
  qh_zero(qhull.get(), log);
  // Merges facets that are coplanar to within the rounding of float input.
  std::string options = "qhull Pp C-2e-6";
  const int error = qh_new_qhull(
      qhull.get(), dimensions, static_cast<int>(points.size()),
      coordinates.data(), /*ismalloc=*/0, options.data(), nullptr, log);
  std::vector<Facet> facets;
  if (error == 0) facets = ReadFacets(qhull.get(), dimensions);
  qh_freeqhull(qhull.get(), /*allmem=*/0);
  int leaked_blocks = 0;
  int leaked_bytes = 0;
  qh_memfreeshort(qhull.get(), &leaked_blocks, &leaked_bytes);

  return facets;
}

}  // namespace physd::internal
