#include "server/sim/warnings.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/codec/vectors.h"

namespace physd::server {
namespace {

constexpr size_t kMostWarnings = 100;

bool IsDynamic(const World& world, BodyId id) {
  const BodyProperties* properties = world.FindProperties(id);
  return properties != nullptr && properties->type == BodyType::kDynamic;
}

}  // namespace

void Warnings::Add(std::string warning) {
  if (list_.size() < kMostWarnings) list_.push_back(std::move(warning));
}

void Warnings::AddNoEffect(BodyId id, const char* what, const char* kind) {
  Add(absl::StrCat("body ", Number(id), ": ", what,
                   " does nothing, since the body is not ", kind));
}

void Warnings::CheckAttachment(const World& world, BodyId id, BodyId parent) {
  constexpr int kMostLinks = 64;
  if (!world.Contains(parent))
    return Add(
        absl::StrCat("body ", Number(id),
                     ": its attachment does nothing until there is a body ",
                     Number(parent)));
  for (int link = 0; link < kMostLinks && parent != id; ++link) {
    const BodyProperties* properties = world.FindProperties(parent);
    if (properties == nullptr || !properties->attachment) return;
    parent = properties->attachment->parent;
  }
  if (parent == id)
    Add(absl::StrCat("body ", Number(id),
                     ": its attachment does nothing, since its parents lead "
                     "back to itself"));
}

void Warnings::Check(const World& world, BodyId id,
                     const BodyProperties& properties) {
  if (properties.attachment)
    CheckAttachment(world, id, properties.attachment->parent);
  if (properties.type == BodyType::kDynamic) return;
  for (const auto& [given, what] :
       {std::pair(properties.vehicle.has_value(), "a vehicle"),
        std::pair(
            properties.force != Vector3() || properties.torque != Vector3(),
            "a force or torque"),
        std::pair(properties.max_linear_speed || properties.max_angular_speed,
                  "a limit on speed"),
        std::pair(properties.swept_ccd.has_value(), "swept_ccd")}) {
    if (given) AddNoEffect(id, what, "dynamic");
  }
}

void Warnings::Check(const World& world, const ColliderDefinition& collider) {
  const BodyId body = *world.GetBodyOf(collider.id);
  const auto& field = collider.field;
  for (const auto& [given, what] :
       {std::pair(!collider.materials.empty() &&
                      !collider.shape.has_materials() &&
                      !collider.shape.grid_layout(),
                  "its materials do nothing, since its shape has no "
                  "`materials` to name them"),
        std::pair(
            field && field->acceleration == Vector3() &&
                field->radial_acceleration == 0 && !field->air,
            "its field does nothing, since it has no acceleration and no air"),
        std::pair(
            collider.standing_only && !world.FindProperties(body)->character,
            "standing_only does nothing, since the body is not a character"),
        std::pair(
            collider.sensor && (collider.one_way_normal ||
                                collider.surface_velocity != Vector3()),
            "one_way_normal and surface_velocity do nothing on a sensor")}) {
    if (given)
      Add(absl::StrCat("collider ", Number(collider.id), " of body ",
                       Number(body), ": ", what));
  }
}

void Warnings::Check(const World& world, const JointDefinition& joint) {
  if (!IsDynamic(world, joint.body_a) && !IsDynamic(world, joint.body_b))
    Add(absl::StrCat(
        "joint ", Number(joint.id),
        ": it holds nothing, since neither of its bodies is dynamic; an "
        "attachment makes a kinematic body follow another"));
}

std::vector<std::string> Warnings::Take(const World& world) {
  for (const BodyId id : bodies_) {
    if (const BodyProperties* properties = world.FindProperties(id))
      Check(world, id, *properties);
  }
  for (const ColliderId id : colliders_) {
    if (world.Contains(id)) Check(world, *world.GetCollider(id));
  }
  for (const JointId id : joints_) {
    if (world.Contains(id)) Check(world, *world.GetJoint(id));
  }
  return std::exchange(*this, {}).list_;
}

}  // namespace physd::server
