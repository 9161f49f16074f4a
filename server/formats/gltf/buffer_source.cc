#include "server/formats/gltf/buffer_source.h"

#include <cstdint>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

namespace physd::gltf {
namespace {

std::string PercentDecoded(const std::string& uri) {
  std::string text;
  for (size_t i = 0; i < uri.size(); ++i) {
    if (uri[i] == '%' && i + 2 < uri.size() &&
        absl::ascii_isxdigit(uri[i + 1]) && absl::ascii_isxdigit(uri[i + 2])) {
      text += absl::HexStringToBytes(uri.substr(i + 1, 2));
      i += 2;
    } else {
      text += uri[i];
    }
  }
  return text;
}

absl::StatusOr<std::string> ReadBelow(const std::filesystem::path& folder,
                                      const std::string& uri) {
  const auto relative =
      std::filesystem::path(PercentDecoded(uri)).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") {
    return absl::InvalidArgumentError(
        "a buffer must lie in the glTF file's folder or below it");
  }
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(folder / relative, error);
  if (error) return absl::NotFoundError(error.message());
  if (size > UINT32_MAX) return absl::OutOfRangeError("it is over 4 GiB");
  std::string bytes(size, '\0');
  std::ifstream file(folder / relative, std::ios::binary);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) {
    return absl::PermissionDeniedError("it cannot be read");
  }
  return bytes;
}

}  // namespace

BufferSource FilesBeside(const std::filesystem::path& gltf_file) {
  return [folder = gltf_file.parent_path()](const std::string& uri) {
    return ReadBelow(folder, uri);
  };
}

}  // namespace physd::gltf
