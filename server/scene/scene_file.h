// Scene files of every format. The name's ending tells which it is, and errors
// do not repeat the name.
#ifndef PHYSD_SERVER_SCENE_SCENE_FILE_H_
#define PHYSD_SERVER_SCENE_SCENE_FILE_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/scene/gltf/import.h"

namespace physd::scene {

// Reads a glTF's buffers from beside it.
absl::StatusOr<gltf::Imported> ReadSceneFile(
    const std::filesystem::path& path, const gltf::ImportOptions& options);

// Reads nothing but the request.
absl::StatusOr<gltf::Imported> ReadUpload(
    const v1::ImportSceneRequest& request);

}  // namespace physd::scene

#endif  // PHYSD_SERVER_SCENE_SCENE_FILE_H_
