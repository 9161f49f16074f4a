// The commands for named shapes, and the shapes of colliders and queries.
#ifndef PHYSD_SERVER_SIM_COMMANDS_SHAPES_H_
#define PHYSD_SERVER_SIM_COMMANDS_SHAPES_H_

#include <memory>
#include <string>

#include "server/sim/commands/edit.h"

namespace physd::server {

using Prepared = absl::StatusOr<std::shared_ptr<const PreparedShape>>;

PlannedEdit Plan(const v1::AddShape& message, Overlay& overlay);
PlannedEdit Plan(const v1::RemoveShape& message, Overlay& overlay);

absl::StatusOr<std::shared_ptr<const ShapeSource>> ReadNamedShape(
    const std::string& name, const v1::Shape& shape, ShapeCache& shapes);
// The path of a named shape in a Scene.
std::string ShapePath(const std::string& name);

// An error's path is that of a collider or a query: "shape", "shape_name" or
// "scale".
Prepared PrepareSource(const std::shared_ptr<const ShapeSource>& source,
                       const Vector3& scale, const Overlay& overlay);
Prepared PrepareInline(const v1::Shape& shape, const Vector3& scale,
                       const Overlay& overlay);
Prepared PrepareNamed(const std::string& name, const Vector3& scale,
                      const Overlay& overlay);

// For a message that has a `shape` or a `shape_name`.
template <typename Message>
Prepared PrepareShapeOf(const Message& message, const Vector3& scale,
                        const Overlay& overlay) {
  return message.has_shape()
             ? PrepareInline(message.shape(), scale, overlay)
             : PrepareNamed(message.shape_name(), scale, overlay);
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_SHAPES_H_
