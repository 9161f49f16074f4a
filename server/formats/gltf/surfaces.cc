#include "server/formats/gltf/surfaces.h"

#include <algorithm>

namespace physd::gltf {
namespace {

constexpr uint32_t kNoSystemLayer = 1;
constexpr size_t kMaxSystems = 31;

v1::CombineMode ReadCombineMode(const Field& json) {
  const std::string_view name = json.Text();
  if (name == "average") return v1::COMBINE_MODE_AVERAGE;
  if (name == "minimum") return v1::COMBINE_MODE_MINIMUM;
  if (name == "maximum") return v1::COMBINE_MODE_MAXIMUM;
  if (name == "multiply") return v1::COMBINE_MODE_MULTIPLY;
  json.Fail("must be average, minimum, maximum or multiply");
  return v1::COMBINE_MODE_UNSPECIFIED;
}

}  // namespace

void ApplyMaterial(const Field& root, const Dialect& dialect,
                   const Field& reference, v1::Collider& collider) {
  const Field materials = root.Extension(dialect.bodies)["physicsMaterials"];
  // OMI's default mode is the average, which outranks the others. KHR has no
  // default. A file with no materials has no say, so that the colliders that
  // are added to its world later can choose.
  if (dialect == kOmi && materials) {
    collider.set_friction_combine(v1::COMBINE_MODE_AVERAGE);
    collider.set_restitution_combine(v1::COMBINE_MODE_AVERAGE);
  }
  if (reference.Number(-1) == -1) return;
  const Field json = reference.LookUp(materials);
  collider.set_friction(json["dynamicFriction"].NonNegative(0.6));
  collider.set_static_friction(json["staticFriction"].NonNegative(0.6));
  const double restitution = json["restitution"].NonNegative();
  if (restitution > 1) json["restitution"].Warn("is lowered to 1");
  collider.set_restitution(std::min(restitution, 1.0));
  if (const Field mode = json["frictionCombine"]) {
    collider.set_friction_combine(ReadCombineMode(mode));
  }
  if (const Field mode = json["restitutionCombine"]) {
    collider.set_restitution_combine(ReadCombineMode(mode));
  }
}

void FilterReader::Apply(const Dialect& dialect, const Field& reference,
                         v1::Collider& collider) {
  if (reference.Number(-1) == -1) return;
  const Field array = root_.Extension(dialect.bodies)["collisionFilters"];
  const auto index = reference.IndexInto(array);
  if (!index) return;
  const auto [entry, is_new] = filters_.try_emplace({dialect.bodies, *index});
  if (is_new) entry->second = Read(array.At(*index));
  *collider.mutable_filter() = entry->second;
}

v1::CollisionFilter FilterReader::Read(const Field& json) {
  const uint32_t layers = Layers(json["collisionSystems"]);
  const uint32_t wanted = Layers(json["collideWithSystems"]);
  const uint32_t shunned = Layers(json["notCollideWithSystems"]);
  v1::CollisionFilter filter;
  filter.set_layers(layers != 0 ? layers : kNoSystemLayer);
  filter.set_mask((wanted != 0 ? wanted | kNoSystemLayer : UINT32_MAX) &
                  ~shunned);
  return filter;
}

uint32_t FilterReader::Layers(const Field& names) {
  uint32_t layers = 0;
  for (const Field& name : names.Elements()) {
    const size_t known = layer_of_system_.size();
    if (!layer_of_system_.contains(name.Text())) {
      if (known == kMaxSystems) {
        name.Fail("the file passes the limit of 31 collision systems");
        break;
      }
      layer_of_system_[name.Text()] = uint32_t{2} << known;
    }
    layers |= layer_of_system_[name.Text()];
  }
  return layers;
}

}  // namespace physd::gltf
