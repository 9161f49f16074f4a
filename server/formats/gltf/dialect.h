#ifndef PHYSD_SERVER_FORMATS_GLTF_DIALECT_H_
#define PHYSD_SERVER_FORMATS_GLTF_DIALECT_H_

#include <string_view>

namespace physd::gltf {

// The names of a family of physics extensions. The two families share most of
// their schema, and differ in some defaults.
struct Dialect {
  std::string_view bodies;
  std::string_view shapes;
  std::string_view joints;

  bool operator==(const Dialect&) const = default;
};

inline constexpr Dialect kKhr = {"KHR_physics_rigid_bodies",
                                 "KHR_implicit_shapes",
                                 "KHR_physics_rigid_bodies"};
inline constexpr Dialect kOmi = {"OMI_physics_body", "OMI_physics_shape",
                                 "OMI_physics_joint"};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_DIALECT_H_
