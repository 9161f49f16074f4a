// Turns glTF 2.0 with KHR or OMI physics extensions into a Scene. docs/gltf.md
// gives the mapping.
#ifndef PHYSD_SERVER_FORMATS_GLTF_IMPORT_H_
#define PHYSD_SERVER_FORMATS_GLTF_IMPORT_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/v1/scene.pb.h"
#include "physd/v1/world_service.pb.h"
#include "server/formats/gltf/budget.h"
#include "server/formats/gltf/buffer_source.h"

namespace physd::gltf {

struct ImportOptions {
  // Loads the meshes of a file that has no physics data as static bodies.
  bool meshes_as_static = false;
  bool include_nodes = false;
  Budget budget;
};

struct Imported {
  v1::Scene scene;
  // What was approximated or skipped. Each starts with a path in the file.
  std::vector<std::string> warnings;
  // If they were asked for.
  std::vector<v1::SceneNode> nodes;
};

// `file` holds a .gltf or a .glb. A bad one gives INVALID_ARGUMENT, with a
// message that starts with the path of the field at fault, and ends with the
// name of the node that it was read for.
absl::StatusOr<Imported> Import(std::string_view file,
                                const BufferSource& buffers,
                                const ImportOptions& options = {});

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_IMPORT_H_
