#ifndef PHYSD_SERVER_FORMATS_GLTF_BUFFER_SOURCE_H_
#define PHYSD_SERVER_FORMATS_GLTF_BUFFER_SOURCE_H_

#include <filesystem>
#include <functional>
#include <string>

#include "absl/status/statusor.h"

namespace physd::gltf {

// Gives the bytes of an external buffer, from its `uri` exactly as the file
// spells it. It is the importer's only way to anything outside the file, and
// is asked only for buffers that collision geometry needs.
using BufferSource =
    std::function<absl::StatusOr<std::string>(const std::string& uri)>;

// Reads buffers from the folder of `gltf_file` and below. For local files
// only: never give it to an upload.
BufferSource FilesBeside(const std::filesystem::path& gltf_file);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_BUFFER_SOURCE_H_
