// Scene files of every format. A .glb is known by its content, a .gltf by its
// name, and the rest is read as JSON. Errors do not repeat the name.
#ifndef PHYSD_SERVER_FORMATS_IMPORT_SCENE_FILE_H_
#define PHYSD_SERVER_FORMATS_IMPORT_SCENE_FILE_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/formats/gltf/import.h"
#include "server/sim/context.h"

namespace physd::server {

// Reads a glTF's buffers from beside `path`.
absl::StatusOr<gltf::Imported> ParseSceneFile(
    const std::filesystem::path& path, std::string_view content,
    const gltf::ImportOptions& options, const Context& context = {});

// Reads nothing but the request.
absl::StatusOr<gltf::Imported> ReadUpload(const v1::ImportSceneRequest& request,
                                          const Context& context);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_IMPORT_SCENE_FILE_H_
