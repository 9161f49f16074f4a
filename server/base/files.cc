#include "server/base/files.h"

#include <array>
#include <cerrno>
#include <fstream>

namespace physd::server {

// It may be a pipe, so its size is not asked for.
absl::StatusOr<std::string> ReadWholeFile(const std::filesystem::path& path) {
  constexpr size_t kLargestFile = size_t{2} << 30;
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (file) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), file.gcount());
    if (bytes.size() > kLargestFile) {
      return absl::OutOfRangeError("is larger than 2 GiB");
    }
  }
  if (!file.eof()) return absl::ErrnoToStatus(errno, "cannot be read");
  return bytes;
}

}  // namespace physd::server
