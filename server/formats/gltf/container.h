#ifndef PHYSD_SERVER_FORMATS_GLTF_CONTAINER_H_
#define PHYSD_SERVER_FORMATS_GLTF_CONTAINER_H_

#include <string_view>

#include "absl/status/statusor.h"

namespace physd::gltf {

// Views into a .glb or .gltf file. The latter is all `json`.
struct Chunks {
  std::string_view json;
  std::string_view binary;
};

absl::StatusOr<Chunks> SplitChunks(std::string_view file);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_CONTAINER_H_
