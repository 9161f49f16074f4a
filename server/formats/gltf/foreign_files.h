// Files that people open in place of a scene, and what to tell them.
#ifndef PHYSD_SERVER_FORMATS_GLTF_FOREIGN_FILES_H_
#define PHYSD_SERVER_FORMATS_GLTF_FOREIGN_FILES_H_

#include <string_view>

#include "absl/status/status.h"

namespace physd::gltf {

bool HasGltfName(std::string_view name);

// Fails if `content` is what Git LFS leaves in place of a file.
absl::Status CheckNotGitLfsPointer(std::string_view content);

// For a file that could not be read as a scene. Fails with what it is and what
// to do, if it is of another known kind. `name` may be empty, since clients
// send none for a file that is not a glTF, so the content is what counts.
absl::Status CheckNotForeignFile(std::string_view name,
                                 std::string_view content);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_FOREIGN_FILES_H_
