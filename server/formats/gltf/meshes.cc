#include "server/formats/gltf/meshes.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "glm/gtc/type_ptr.hpp"

namespace physd::gltf {
namespace {

enum PrimitiveMode : uint64_t {
  kTriangleList = 4,
  kTriangleStrip = 5,
  kTriangleFan = 6,
};

// What looking at a node, primitive or bone costs, in numbers read.
constexpr uint64_t kVisitCost = 20;

}  // namespace

// How one node shows a mesh.
struct MeshReader::Instance {
  Field weights;
  glm::dmat4 transform{1};
  // A skinned mesh follows these rather than `transform`.
  std::vector<glm::dmat4> bones;
};

MeshReader::MeshReader(Field root, const NodeTree& tree, Accessors& accessors)
    : root_(std::move(root)), tree_(tree), accessors_(accessors) {}

Triangles MeshReader::ReadMesh(size_t mesh) {
  Triangles triangles;
  const Field json = root_["meshes"].At(mesh);
  AddMesh(json, {.weights = json["weights"]}, triangles);
  return triangles;
}

Triangles MeshReader::ReadNode(size_t node, bool with_descendants) {
  Triangles triangles;
  std::vector<std::pair<size_t, glm::dmat4>> pending = {{node, glm::dmat4(1)}};
  while (!pending.empty()) {
    const auto [index, transform] = pending.back();
    pending.pop_back();
    const Node& current = tree_.nodes[index];
    if (!accessors_.Spend(kVisitCost, current.json)) return {};
    AddNode(current, transform, tree_.nodes[node], triangles);
    if (!with_descendants) break;
    for (size_t child : current.children) {
      pending.emplace_back(child, transform * tree_.nodes[child].to_parent);
    }
  }
  return triangles;
}

void MeshReader::AddNode(const Node& node, const glm::dmat4& transform,
                         const Node& origin, Triangles& triangles) {
  const Field mesh = node.json["mesh"].LookUp(root_["meshes"]);
  if (!mesh) return;
  const Field weights = node.json["weights"];
  const Field skin = node.json["skin"].LookUp(root_["skins"]);
  AddMesh(mesh,
          {.weights = weights ? weights : mesh["weights"],
           .transform = transform,
           .bones = ReadSkin(skin, origin)},
          triangles);
}

void MeshReader::AddMesh(const Field& mesh, const Instance& instance,
                         Triangles& triangles) {
  for (const Field& primitive : mesh["primitives"].Elements()) {
    if (!accessors_.Spend(kVisitCost, primitive)) return;
    const Field position = primitive["attributes"]["POSITION"];
    if (!position) continue;
    const Field draco = primitive.Extension("KHR_draco_mesh_compression");
    if (draco && !position.LookUp(root_["accessors"])["bufferView"]) {
      return draco.Fail("export the file without mesh compression");
    }

    const std::vector<double> numbers =
        ReadMorphed(primitive, instance.weights);
    const size_t first = triangles.vertices.size();
    for (size_t i = 0; i < numbers.size(); i += 3) {
      triangles.vertices.push_back(glm::make_vec3(&numbers[i]));
    }
    const auto added = std::span(triangles.vertices).subspan(first);
    if (instance.bones.empty()) {
      for (glm::dvec3& vertex : added) {
        vertex = instance.transform * glm::dvec4(vertex, 1);
      }
    } else {
      Deform(primitive["attributes"], instance.bones, added);
    }
    AddIndices(primitive, first, triangles);
  }
}

std::vector<double> MeshReader::ReadMorphed(const Field& primitive,
                                            const Field& weights) {
  std::vector<double> numbers =
      accessors_.Read(primitive["attributes"]["POSITION"], Accessors::kVector3);
  const Field targets = primitive["targets"];
  if (!accessors_.Spend(kVisitCost * targets.size(), targets)) return {};
  for (size_t i = 0; i < targets.size(); ++i) {
    const double weight = weights.At(i).Number();
    const Field target = targets.At(i)["POSITION"];
    if (weight == 0 || !target) continue;
    const std::vector<double> moves =
        accessors_.Read(target, Accessors::kVector3);
    if (moves.size() != numbers.size()) {
      target.Fail("must have one element for each vertex");
      return {};
    }
    for (size_t j = 0; j < moves.size(); ++j) numbers[j] += weight * moves[j];
  }
  return numbers;
}

// Each bone's transform from the mesh's bind pose to the space of `origin`.
std::vector<glm::dmat4> MeshReader::ReadSkin(const Field& skin,
                                             const Node& origin) {
  const Field joints = skin["joints"];
  if (!skin || !accessors_.Spend(kVisitCost * joints.size(), joints)) return {};
  const Field reference = skin["inverseBindMatrices"];
  std::vector<double> unbind;
  if (reference) {
    unbind = accessors_.Read(reference, Accessors::kMatrix4);
    if (unbind.size() < 16 * joints.size()) {
      reference.Fail("must have a matrix for each joint");
    }
  }
  const glm::dmat4 from_world = glm::inverse(origin.to_world);
  std::vector<glm::dmat4> bones;
  for (size_t i = 0; i < joints.size(); ++i) {
    const auto joint = joints.At(i).Required().IndexInto(root_["nodes"]);
    if (!skin.ok()) return {};
    bones.push_back(from_world * tree_.nodes[*joint].to_world);
    if (reference) bones.back() *= glm::make_mat4(&unbind[16 * i]);
  }
  return bones;
}

void MeshReader::Deform(const Field& attributes,
                        const std::vector<glm::dmat4>& bones,
                        std::span<glm::dvec3> vertices) {
  std::vector<glm::dvec3> posed(vertices.size(), glm::dvec3(0));
  attributes["JOINTS_0"].Required();
  for (int set = 0; attributes["JOINTS_" + std::to_string(set)]; ++set) {
    const Field reference = attributes["JOINTS_" + std::to_string(set)];
    const std::vector<double> joints =
        accessors_.Read(reference, Accessors::kVector4);
    const std::vector<double> weights = accessors_.Read(
        attributes["WEIGHTS_" + std::to_string(set)], Accessors::kVector4);
    if (joints.size() != 4 * posed.size() || weights.size() != joints.size()) {
      return reference.Fail("each vertex needs its joints and weights");
    }
    for (size_t i = 0; i < joints.size(); ++i) {
      if (joints[i] < 0 || joints[i] >= bones.size()) {
        return reference.Fail("names a joint that the skin lacks");
      }
      const glm::dmat4& bone = bones[static_cast<size_t>(joints[i])];
      posed[i / 4] +=
          weights[i] * glm::dvec3(bone * glm::dvec4(vertices[i / 4], 1));
    }
  }
  std::ranges::copy(posed, vertices.begin());
}

void MeshReader::AddIndices(const Field& primitive, size_t first_vertex,
                            Triangles& triangles) {
  const uint64_t mode = primitive["mode"].Count(kTriangleList);
  if (mode < kTriangleList) return;
  if (mode > kTriangleFan) return primitive["mode"].Fail("must be 0 to 6");

  const size_t vertex_count = triangles.vertices.size() - first_vertex;
  std::vector<double> corners;
  if (const Field indices = primitive["indices"]) {
    corners = accessors_.Read(indices, Accessors::kScalar);
    if (std::ranges::any_of(
            corners, [&](double i) { return i < 0 || i >= vertex_count; })) {
      return indices.Fail("names a vertex that does not exist");
    }
  } else {
    corners.resize(vertex_count);
    std::iota(corners.begin(), corners.end(), 0);
  }

  const auto add = [&](size_t a, size_t b, size_t c) {
    for (size_t corner : {a, b, c}) {
      triangles.indices.push_back(first_vertex +
                                  static_cast<size_t>(corners[corner]));
    }
  };
  const size_t step = mode == kTriangleList ? 3 : 1;
  for (size_t i = 0; i + 2 < corners.size(); i += step) {
    if (mode == kTriangleList) add(i, i + 1, i + 2);
    if (mode == kTriangleStrip) add(i, i + 1 + i % 2, i + 2 - i % 2);
    if (mode == kTriangleFan) add(i + 1, i + 2, 0);
  }
}

// Finds the farthest point from a corner, then from their line, then from the
// plane of the three.
bool AreCoplanar(const std::vector<glm::dvec3>& points) {
  constexpr double kLeastThickness = 1e-5;  // Of the set's length.
  glm::dmat3 axes(0);
  double length = 0;
  for (int i = 0; i < 3; ++i) {
    glm::dvec3 farthest(0);
    for (const glm::dvec3& point : points) {
      glm::dvec3 offset = point - points.front();
      offset -= axes * (glm::transpose(axes) * offset);
      if (glm::dot(offset, offset) > glm::dot(farthest, farthest)) {
        farthest = offset;
      }
    }
    length = std::max(length, glm::length(farthest));
    if (glm::length(farthest) <= kLeastThickness * length) return true;
    axes[i] = glm::normalize(farthest);
  }
  return false;
}

}  // namespace physd::gltf
