#include "server/formats/gltf/foreign_files.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace physd::gltf {
namespace {

// Every kind shows itself within this much of a file.
constexpr size_t kHeadBytes = 4096;

constexpr char kExportFromBlender[] =
    "In Blender, choose Save Scene File in the physd add-on, and open the "
    ".json. Or choose File > Export > glTF 2.0 with the "
    "KHR_physics_rigid_bodies add-on enabled, and open the .glb";
constexpr char kConvertMesh[] =
    ", which is not read. Export it as glTF 2.0, for example from Blender. If "
    "it has no rigid bodies, its meshes can then be loaded as static scenery";

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// The first line that is not blank or a comment, as OBJ and FBX write those.
std::string FirstStatement(std::string_view head) {
  const std::string text(head);
  for (absl::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty() && line[0] != '#' && line[0] != ';') {
      return std::string(line);
    }
  }
  return "";
}

bool IsObjStatement(const std::string& statement) {
  constexpr auto kKeywords = std::to_array<std::string_view>(
      {"v", "vt", "vn", "o", "g", "s", "mtllib", "usemtl"});
  const std::string word = statement.substr(0, statement.find_first_of(" \t"));
  return std::ranges::find(kKeywords, word) != kKeywords.end();
}

bool IsBinary(std::string_view head) {
  const bool is_utf16 =
      head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF");
  return !is_utf16 && head.find('\0') != head.npos;
}

// A .blend is often compressed as a whole, and then only its name tells.
std::string DescribeBlend(std::string_view head, bool named_blend) {
  const bool gzip = head.starts_with("\x1F\x8B");
  const bool zstd = head.starts_with("\x28\xB5\x2F\xFD");
  if (head.starts_with("BLENDER") || (named_blend && (gzip || zstd))) {
    return absl::StrCat("is a Blender project (.blend), which is not read. ",
                        kExportFromBlender);
  }
  if (!gzip && !zstd) return "";
  return absl::StrCat("is compressed with ", gzip ? "gzip" : "zstd",
                      ". If it is a scene, unpack it first. If it is a Blender "
                      "project (.blend), it has to be exported. ",
                      kExportFromBlender);
}

// Exporters write "asset" first, or sort their keys. No scene has either key.
bool StartsAsGltf(std::string_view keys) {
  return keys.starts_with("\"asset\"") || keys.starts_with("\"accessors\"");
}

// Empty if the kind is not known.
std::string DescribeForeignFile(const std::string& name,
                                std::string_view head) {
  const std::string statement = FirstStatement(head);
  if (head.starts_with("Kaydara FBX Binary") || head.starts_with("; FBX") ||
      statement.starts_with("FBXHeaderExtension")) {
    return absl::StrCat("is an FBX file", kConvertMesh);
  }
  if (statement.starts_with("[gd_scene") || head.starts_with("RSRC") ||
      head.starts_with("RSCC")) {
    return "is a Godot scene (.tscn or .scn), which is not read. In Godot, "
           "preview it with the physd add-on. Or choose Scene > Export As... > "
           "glTF 2.0 Scene..., and open the .glb";
  }
  if (head.starts_with("physdsnp")) {
    return "is a snapshot, not a scene file. Create or restore a world from it";
  }
  const bool named_blend = absl::EndsWithIgnoreCase(name, ".blend");
  if (std::string kind = DescribeBlend(head, named_blend); !kind.empty()) {
    return kind;
  }
  if (IsBinary(head)) {
    return "is binary data, such as the .bin file that holds a glTF's meshes, "
           "and not a scene. Open the .gltf that it belongs to, with the .bin "
           "beside it";
  }
  return IsObjStatement(statement)
             ? absl::StrCat("is a Wavefront OBJ file", kConvertMesh)
             : "";
}

}  // namespace

bool HasGltfName(std::string_view name) {
  const std::string text(name);
  return absl::EndsWithIgnoreCase(text, ".gltf") ||
         absl::EndsWithIgnoreCase(text, ".glb");
}

absl::Status CheckNotGitLfsPointer(std::string_view content) {
  if (!WithoutByteOrderMark(content).starts_with("version https://git-lfs")) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "is a Git LFS pointer, not the file itself. Run `git lfs pull` in its "
      "repository");
}

absl::Status CheckNotForeignFile(std::string_view name,
                                 std::string_view content) {
  absl::Status status = CheckNotGitLfsPointer(content);
  const std::string_view head =
      WithoutByteOrderMark(content).substr(0, kHeadBytes);
  // A damaged scene may hold any bytes, and its own error says more.
  const size_t quote = head.find_first_not_of(" \t\r\n", 1);
  const bool is_scene =
      head.starts_with("glTF") ||
      (head.starts_with("{") && quote != head.npos && head[quote] == '"');
  if (is_scene && quote != head.npos && !HasGltfName(name) &&
      StartsAsGltf(head.substr(quote))) {
    return absl::InvalidArgumentError(
        "is a glTF file. Give it a name that ends in .gltf");
  }
  if (!status.ok() || is_scene) return status;
  const std::string kind = DescribeForeignFile(std::string(name), head);
  return kind.empty() ? status : absl::InvalidArgumentError(kind);
}

}  // namespace physd::gltf
