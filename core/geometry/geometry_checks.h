#ifndef PHYSD_CORE_GEOMETRY_GEOMETRY_CHECKS_H_
#define PHYSD_CORE_GEOMETRY_GEOMETRY_CHECKS_H_

#include "absl/status/status.h"
#include "physd/shape.h"

namespace physd::internal {

// Checks all that can be checked without building the shape.
absl::Status CheckGeometry(const Geometry& geometry,
                           const ShapeOptions& options);

// The name of the geometry's field in scene files, such as "convex_hull".
const char* FieldName(const Geometry& geometry);

// `layout` is absent if the shape is not a height field.
absl::Status CheckEdit(const std::optional<GridLayout>& layout,
                       const HeightFieldEdit& edit);

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_GEOMETRY_CHECKS_H_
