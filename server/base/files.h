#ifndef PHYSD_SERVER_BASE_FILES_H_
#define PHYSD_SERVER_BASE_FILES_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace physd::server {

// It may be a pipe.
absl::StatusOr<std::string> ReadWholeFile(const std::filesystem::path& path);

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_FILES_H_
