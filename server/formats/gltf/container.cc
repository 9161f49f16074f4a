#include "server/formats/gltf/container.h"

#include <cstdint>

#include "absl/strings/str_cat.h"

namespace physd::gltf {
namespace {

constexpr size_t kFileHeaderSize = 12;  // Magic, version, length.
constexpr size_t kChunkHeaderSize = 8;  // Length, type.

uint32_t WordAt(std::string_view bytes, size_t offset) {
  uint32_t word = 0;
  for (int i = 3; i >= 0; --i) {
    word = word << 8 | static_cast<uint8_t>(bytes[offset + i]);
  }
  return word;
}

absl::Status CutShort() {
  return absl::InvalidArgumentError("the .glb file is cut short");
}

}  // namespace

absl::StatusOr<Chunks> SplitChunks(std::string_view file) {
  if (!file.starts_with("glTF")) return Chunks{.json = file};
  if (file.size() < kFileHeaderSize) return CutShort();
  if (const uint32_t version = WordAt(file, 4); version != 2) {
    return absl::InvalidArgumentError(
        absl::StrCat("the .glb file has version ", version, ", not 2"));
  }
  size_t length = WordAt(file, 8);
  // For a scene with no mesh, Godot counts the header of an empty binary chunk
  // that it does not write. A file that ends within a chunk still fails below.
  if (length == file.size() + kChunkHeaderSize) length = file.size();
  if (length < kFileHeaderSize || length > file.size()) return CutShort();

  Chunks chunks;
  std::string_view rest = file.substr(0, length).substr(kFileHeaderSize);
  while (!rest.empty()) {
    if (rest.size() < kChunkHeaderSize) return CutShort();
    const size_t size = WordAt(rest, 0);
    if (size > rest.size() - kChunkHeaderSize) return CutShort();
    const std::string_view type = rest.substr(4, 4);
    const std::string_view data = rest.substr(kChunkHeaderSize, size);
    if (type == "JSON" && chunks.json.empty()) chunks.json = data;
    if (type.starts_with("BIN") && chunks.binary.empty()) chunks.binary = data;
    rest.remove_prefix(kChunkHeaderSize + size);
  }
  if (chunks.json.empty()) {
    return absl::InvalidArgumentError("the .glb file has no JSON chunk");
  }
  return chunks;
}

}  // namespace physd::gltf
