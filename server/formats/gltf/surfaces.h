// What a collider takes from the file's materials and collision filters.
#ifndef PHYSD_SERVER_FORMATS_GLTF_SURFACES_H_
#define PHYSD_SERVER_FORMATS_GLTF_SURFACES_H_

#include <cstdint>
#include <map>
#include <string_view>

#include "physd/v1/collider.pb.h"
#include "server/formats/gltf/dialect.h"
#include "server/formats/gltf/json.h"

namespace physd::gltf {

// `reference` may be absent, or OMI's -1, for the defaults.
void ApplyMaterial(const Field& root, const Dialect& dialect,
                   const Field& reference, v1::Collider& collider);

// Gives each named collision system a layer, from bit 1 up in order of use.
// Bit 0, the API's default layer, holds what is in no system.
class FilterReader {
 public:
  explicit FilterReader(const Field& root) : root_(root) {}

  void Apply(const Dialect& dialect, const Field& reference,
             v1::Collider& collider);

 private:
  v1::CollisionFilter Read(const Field& json);
  uint32_t Layers(const Field& names);

  Field root_;
  std::map<std::string_view, uint32_t> layer_of_system_;
  std::map<std::pair<std::string_view, size_t>, v1::CollisionFilter> filters_;
};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_SURFACES_H_
