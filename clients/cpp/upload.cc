#include "clients/cpp/upload.h"

#include <cstdint>
#include <fstream>
#include <set>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace physd::client {
namespace {

constexpr uintmax_t kMaxRequestBytes = 256 << 20;

// Takes the file's size out of `room`.
absl::StatusOr<std::string> ReadWithin(const std::filesystem::path& path,
                                       uintmax_t& room) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return absl::NotFoundError(error.message());
  if (size > room) {
    return absl::ResourceExhaustedError("an upload may be at most 256 MiB");
  }
  room -= size;
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) {
    return absl::PermissionDeniedError("it cannot be read");
  }
  return bytes;
}

// A .glb has a 12-byte header, then its JSON's length, type and text.
std::string_view JsonOf(std::string_view gltf) {
  if (!gltf.starts_with("glTF") || gltf.size() < 20) return gltf;
  uint32_t length = 0;
  for (int i = 15; i >= 12; --i) {
    length = length << 8 | static_cast<uint8_t>(gltf[i]);
  }
  return gltf.substr(20, length);
}

// A malformed file gives none; the daemon then says what is wrong with it.
std::set<std::string> ExternalBufferUris(std::string_view gltf) {
  const auto json = nlohmann::json::parse(JsonOf(gltf), nullptr,
                                          /*allow_exceptions=*/false);
  std::set<std::string> uris;
  if (!json.contains("buffers")) return uris;
  for (const nlohmann::json& buffer : json["buffers"]) {
    if (!buffer.contains("uri") || !buffer["uri"].is_string()) continue;
    const auto& uri = buffer["uri"].get_ref<const std::string&>();
    if (!absl::StartsWithIgnoreCase(uri, "data:")) uris.insert(uri);
  }
  return uris;
}

std::filesystem::path PathOfUri(const std::string& uri) {
  std::string path;
  for (size_t i = 0; i < uri.size(); ++i) {
    if (uri[i] == '%' && i + 2 < uri.size() &&
        absl::ascii_isxdigit(uri[i + 1]) && absl::ascii_isxdigit(uri[i + 2])) {
      path += absl::HexStringToBytes(uri.substr(i + 1, 2));
      i += 2;
    } else {
      path += uri[i];
    }
  }
  return std::filesystem::path(path).lexically_normal();
}

// A downloaded glTF must not be able to send off any file that it names.
absl::StatusOr<std::string> ReadBuffer(const std::filesystem::path& folder,
                                       const std::string& uri,
                                       uintmax_t& room) {
  const std::filesystem::path path = PathOfUri(uri);
  if (path.empty() || path.is_absolute() || *path.begin() == "..") {
    return absl::InvalidArgumentError(
        "a buffer must lie in the glTF file's folder or below it");
  }
  return ReadWithin(folder / path, room);
}

}  // namespace

absl::StatusOr<Upload> GatherUpload(const std::filesystem::path& file) {
  uintmax_t room = kMaxRequestBytes;
  absl::StatusOr<std::string> content = ReadWithin(file, room);
  if (!content.ok()) return content.status();
  Upload upload;
  upload.request.set_content(*std::move(content));
  // A file's name need not be UTF-8, and only its ending matters.
  const std::string ending = absl::AsciiStrToLower(file.extension().string());
  if (ending != ".gltf" && ending != ".glb") return upload;
  upload.request.set_file_name("scene" + ending);

  for (const std::string& uri : ExternalBufferUris(upload.request.content())) {
    upload.buffer_files.push_back(file.parent_path() / PathOfUri(uri));
    absl::StatusOr<std::string> bytes =
        ReadBuffer(file.parent_path(), uri, room);
    if (bytes.ok()) {
      (*upload.request.mutable_buffers())[uri] = *std::move(bytes);
    } else {
      upload.omissions.push_back(
          absl::StrCat("\"", absl::Utf8SafeCEscape(uri),
                       "\" was not sent: ", bytes.status().message()));
    }
  }
  return upload;
}

}  // namespace physd::client
