#ifndef PHYSD_CLIENTS_CPP_UPLOAD_H_
#define PHYSD_CLIENTS_CPP_UPLOAD_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"

namespace physd::client {

struct Upload {
  v1::ImportSceneRequest request;
  // Why buffers were left out. It matters only if a collider needs one.
  std::vector<std::string> omissions;
  // The buffers that it names, whether or not they could be read.
  std::vector<std::filesystem::path> buffer_files;
};

// Reads a scene file, and the external buffers of a glTF.
absl::StatusOr<Upload> GatherUpload(const std::filesystem::path& file);

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_UPLOAD_H_
