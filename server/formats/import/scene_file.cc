#include "server/formats/import/scene_file.h"

#include <string>
#include <string_view>

#include "server/base/errors.h"
#include "server/formats/gltf/foreign_files.h"
#include "server/formats/json/json_reader.h"

namespace physd::server {
namespace {

absl::StatusOr<gltf::Imported> ParseGltfOrJson(
    const std::string& name, std::string_view content,
    const gltf::BufferSource& buffers, gltf::ImportOptions options,
    const Context& context) {
  if (content.starts_with("glTF") || gltf::HasGltfName(name)) {
    options.budget = {context.limits.decoded_mib, context.limits.nesting,
                      context.cancelled};
    return gltf::Import(content, buffers, options);
  }
  gltf::Imported imported;
  PHYSD_RETURN_IF_ERROR(ReadJson(content, imported.scene, context));
  return imported;
}

absl::StatusOr<gltf::Imported> ParseScene(const std::string& name,
                                          std::string_view content,
                                          const gltf::BufferSource& buffers,
                                          const gltf::ImportOptions& options,
                                          const Context& context) {
  auto imported = ParseGltfOrJson(name, content, buffers, options, context);
  if (!imported.ok()) {
    PHYSD_RETURN_IF_ERROR(gltf::CheckNotForeignFile(name, content));
  }
  return imported;
}

}  // namespace

absl::StatusOr<gltf::Imported> ParseSceneFile(
    const std::filesystem::path& path, std::string_view content,
    const gltf::ImportOptions& options, const Context& context) {
  return ParseScene(path.string(), content, gltf::FilesBeside(path), options,
                    context);
}

absl::StatusOr<gltf::Imported> ReadUpload(const v1::ImportSceneRequest& request,
                                          const Context& context) {
  const auto buffers =
      [&](const std::string& uri) -> absl::StatusOr<std::string> {
    const auto entry = request.buffers().find(uri);
    if (entry != request.buffers().end()) return entry->second;
    return absl::NotFoundError("it is not among the request's buffers");
  };
  return ParseScene(request.file_name(), request.content(), buffers,
                    {.meshes_as_static = request.meshes_as_static(),
                     .include_nodes = request.include_nodes()},
                    context);
}

}  // namespace physd::server
