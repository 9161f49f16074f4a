#include "server/formats/gltf/import.h"

#include <algorithm>
#include <array>
#include <utility>

#include "server/formats/gltf/container.h"
#include "server/formats/gltf/scene_builder.h"

namespace physd::gltf {
namespace {

// How the names start of extensions that are read, or that change only how a
// scene looks. Mesh compression is refused later, if a collider needs the mesh.
constexpr auto kKnownExtensions =
    std::to_array<std::string_view>({kKhr.bodies,
                                     kKhr.shapes,
                                     kOmi.bodies,
                                     kOmi.shapes,
                                     kOmi.joints,
                                     "KHR_mesh_quantization",
                                     "KHR_draco_mesh_compression",
                                     "KHR_meshopt_compression",
                                     "EXT_meshopt_compression",
                                     "EXT_mesh_gpu_instancing",
                                     "KHR_animation_pointer",
                                     "KHR_lights_",
                                     "EXT_lights_",
                                     "KHR_materials_",
                                     "EXT_materials_",
                                     "KHR_texture_",
                                     "EXT_texture_",
                                     "MSFT_texture_",
                                     "MSFT_lod",
                                     "KHR_techniques_",
                                     "KHR_node_",
                                     "KHR_xmp",
                                     "GODOT_single_root"});

bool IsKnown(const Field& extension) {
  return std::ranges::any_of(kKnownExtensions, [&](std::string_view start) {
    return extension.Text().starts_with(start);
  });
}

void CheckHeader(const Field& root) {
  const Field version = root["asset"].Required()["version"].Required();
  if (!version.Text().starts_with("2.")) version.Fail("only glTF 2 is read");
  if (const Field least = root["asset"]["minVersion"];
      least && least.Text() != "2.0") {
    least.Fail("the file needs glTF " + Quoted(least.Text()) +
               ", and only 2.0 is read; export it as glTF 2.0");
  }
  for (const Field& name : root["extensionsRequired"].Elements()) {
    if (!IsKnown(name)) name.Fail(Quoted(name.Text()) + " is not supported");
  }
  for (const Field& name : root["extensionsUsed"].Elements()) {
    if (!IsKnown(name)) name.Warn(Quoted(name.Text()) + " is skipped");
  }
}

void WarnOfAnimatedBodies(const Field& root, const NodeTree& tree) {
  std::vector<bool> carries_physics(tree.nodes.size());
  for (auto index = tree.order.rbegin(); index != tree.order.rend(); ++index) {
    const Node& node = tree.nodes[*index];
    const NodeScope scope(tree.nodes, *index);
    if (HasPhysics(node)) carries_physics[*index] = true;
    if (carries_physics[*index] && node.parent) {
      carries_physics[*node.parent] = true;
    }
  }
  for (const Field& animation : root["animations"].Elements()) {
    for (const Field& channel : animation["channels"].Elements()) {
      const auto node = channel["target"]["node"].IndexInto(root["nodes"]);
      if (node && carries_physics[*node]) {
        const NodeScope scope(tree.nodes, *node);
        animation.Warn("moves a node that has physics, and is not played");
      }
    }
  }
}

std::vector<v1::SceneNode> ListNodes(const NodeTree& tree) {
  std::vector<v1::SceneNode> list;
  for (const Node& node : tree.nodes) {
    list.emplace_back().set_name(
        std::string(Shortened(node.json["name"].Text(), kMaxNameBytes)));
    if (node.parent) list.back().set_parent(*node.parent);
  }
  return list;
}

v1::Scene ReadScene(const Field& root, const NodeTree& tree,
                    Accessors& accessors, const ImportOptions& options) {
  if (std::ranges::any_of(tree.nodes, HasPhysics)) {
    WarnOfAnimatedBodies(root, tree);
    return SceneBuilder(root, tree, accessors).FromPhysics();
  }
  if (!options.meshes_as_static) {
    root["nodes"].Fail(
        "none has physics data (KHR_physics_rigid_bodies or OMI_physics_body). "
        "To load the meshes as static level geometry, pass --meshes-as-static, "
        "or set meshes_as_static in the request");
    return {};
  }
  v1::Scene scene = SceneBuilder(root, tree, accessors).FromVisibleMeshes();
  if (scene.bodies().empty()) {
    root["nodes"].Fail("none has physics data or a mesh with triangles");
  }
  return scene;
}

}  // namespace

absl::StatusOr<Imported> Import(std::string_view file,
                                const BufferSource& buffers,
                                const ImportOptions& options) {
  const absl::StatusOr<Chunks> chunks = SplitChunks(file);
  if (!chunks.ok()) return chunks.status();
  Report report;
  const JsonDocument document(chunks->json, options.budget, &report);
  const Field root = document.root();
  CheckHeader(root);
  const NodeTree tree = ReadNodes(root);
  if (!report.ok()) return report.status();

  Accessors accessors(root, chunks->binary, buffers, options.budget);
  v1::Scene scene = ReadScene(root, tree, accessors, options);
  if (options.budget.cancelled()) return absl::CancelledError();
  if (!report.ok()) return report.status();
  return Imported{
      std::move(scene), report.Warnings(),
      options.include_nodes ? ListNodes(tree) : std::vector<v1::SceneNode>()};
}

}  // namespace physd::gltf
