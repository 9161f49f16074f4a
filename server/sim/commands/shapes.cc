#include "server/sim/commands/shapes.h"

#include "absl/strings/str_cat.h"

namespace physd::server {

PlannedEdit Plan(const v1::AddShape& message, Overlay& overlay) {
  if (overlay.FindShape(message.name()) != nullptr) {
    return AtField("name", absl::AlreadyExistsError(absl::StrCat(
                               Quote(message.name()), " is already taken")));
  }
  PHYSD_RETURN_IF_ERROR(
      InField("shape", CheckSize(message.shape(), overlay.limits())));
  const auto source =
      ReadNamedShape(message.name(), message.shape(), overlay.shape_cache());
  if (!source.ok()) return source.status();
  const auto prepared =
      overlay.shape_cache().Prepare(*source, kUnscaled, overlay.limits());
  PHYSD_RETURN_IF_ERROR(InField("shape", prepared.status()));
  const NamedShape shape = {*source, *prepared};
  overlay.Put(shape);
  return EditOf([shape](Model& model) {
    model.AddShape(shape.source->name, shape);
    return absl::OkStatus();
  });
}

PlannedEdit Plan(const v1::RemoveShape& message, Overlay& overlay) {
  const NamedShape* shape = overlay.FindShape(message.name());
  if (shape == nullptr) {
    return AtField("name", absl::NotFoundError(absl::StrCat(
                               "there is no shape ", Quote(message.name()))));
  }
  if (shape->collider_count > 0) {
    return AtField("name", absl::FailedPreconditionError(absl::StrCat(
                               Quote(message.name()), " is still in use, by ",
                               shape->collider_count, " of the colliders")));
  }
  overlay.RemoveShape(message.name());
  return EditOf([name = message.name()](Model& model) {
    model.RemoveShape(name);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::shared_ptr<const ShapeSource>> ReadNamedShape(
    const std::string& name, const v1::Shape& shape, ShapeCache& shapes) {
  if (name.empty()) return InvalidField("name", "must not be empty");
  PHYSD_RETURN_IF_ERROR(CheckNameLength(name));
  return std::make_shared<const ShapeSource>(
      ShapeSource{name, shapes.store()->Intern(shape.SerializeAsString()),
                  BuildCost(shape)});
}

std::string ShapePath(const std::string& name) {
  return absl::StrCat("shapes[", Quote(name), "]");
}

Prepared PrepareSource(const std::shared_ptr<const ShapeSource>& source,
                       const Vector3& scale, const Overlay& overlay) {
  Prepared prepared =
      overlay.shape_cache().Prepare(source, scale, overlay.limits());
  if (prepared.ok() || IsInField(prepared.status(), "scale")) return prepared;
  if (source->name.empty()) return InField("shape", prepared.status());
  return AtField("shape_name",
                 InField(ShapePath(source->name), prepared.status()));
}

Prepared PrepareInline(const v1::Shape& shape, const Vector3& scale,
                       const Overlay& overlay) {
  PHYSD_RETURN_IF_ERROR(InField("shape", CheckSize(shape, overlay.limits())));
  return PrepareSource(overlay.shape_cache().Intern(shape), scale, overlay);
}

Prepared PrepareNamed(const std::string& name, const Vector3& scale,
                      const Overlay& overlay) {
  if (name.empty())
    return InvalidField("shape", "it or shape_name is required");
  const NamedShape* named = overlay.FindShape(name);
  if (named == nullptr)
    return AtField("shape_name", absl::NotFoundError(absl::StrCat(
                                     "there is no shape ", Quote(name))));
  return PrepareSource(named->source, scale, overlay);
}

}  // namespace physd::server
