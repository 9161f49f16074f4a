#include "core/geometry/indexed_mesh.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/base/sort.h"

namespace physd::internal {

IndexedMesh::IndexedMesh(std::vector<Vec3> vertices,
                         std::vector<Element> elements, bool planar)
    : planar_(planar),
      vertices_(std::move(vertices)),
      elements_(std::move(elements)) {
  Weld();
  const std::vector<bool> repeated = FindRepeats();
  std::vector<uint32_t> fan_of_vertex(vertices_.size());
  fans_ = Fans(elements_, repeated, fan_of_vertex);
  std::vector<QuantizedBvh::Entry> entries;
  entries.reserve(elements_.size());
  double sizes = 0;
  for (uint32_t index = 0; index < elements_.size(); ++index) {
    if (IsDegenerate(elements_[index]) || repeated[index]) continue;
    Bounds bounds;
    for (const uint32_t vertex : elements_[index]) {
      bounds.Add(vertices_[vertex]);
    }
    bounds_.Add(bounds);
    sizes += 2 * MaxComponent(bounds.half_extents());
    entries.push_back({bounds, index});
  }
  element_size_ =
      static_cast<float>(sizes / std::max<size_t>(1, entries.size()));
  BuildTree(std::move(entries), fan_of_vertex);
}

void IndexedMesh::BuildTree(std::vector<QuantizedBvh::Entry> entries,
                            std::span<const uint32_t> fan_of_vertex) {
  std::vector<Flatness> flatness(vertices_.size());
  for (uint32_t vertex = 0; vertex < vertices_.size() && !planar_; ++vertex)
    flatness[vertex] = FindFlatness(fan_of_vertex[vertex]);
  MeshLeaf::Writer writer(vertices_, fan_of_vertex, flatness);
  tree_ = QuantizedBvh(std::move(entries),
                       [&](std::span<const QuantizedBvh::Entry> leaf) {
                         writer.Clear();
                         for (const QuantizedBvh::Entry& entry : leaf)
                           writer.Add(elements_[entry.item]);
                         return writer.bytes();
                       });
}

float IndexedMesh::FindWinding() const {
  const DVec3 middle = bounds_.center();
  // Zero for a closed surface that is wound one way.
  DVec3 opening(0);
  double area = 0;
  double volume = 0;
  for (const Element& element : elements_) {
    const DVec3 a = vertices_[element[0]];
    const DVec3 b = vertices_[element[1]];
    const DVec3 c = vertices_[element[2]];
    const DVec3 front = cross(b - a, planar_ ? DVec3(0, 0, 1) : c - a);
    opening += front;
    area += length(front);
    volume += dot(front, a - middle);
  }
  const double width = MaxComponent(bounds_.half_extents());
  if (length(opening) > 1e-4 * area || std::abs(volume) < 1e-4 * area * width)
    return 0;
  return volume < 0 ? -1 : 1;
}

void IndexedMesh::Weld() {
  absl::flat_hash_map<std::tuple<float, float, float>, uint32_t> first_at;
  first_at.reserve(vertices_.size());
  std::vector<uint32_t> welded(vertices_.size());
  for (uint32_t index = 0; index < vertices_.size(); ++index) {
    Vec3 v = vertices_[index];
    welded[index] =
        first_at.try_emplace({v.x(), v.y(), v.z()}, index).first->second;
  }
  for (Element& element : elements_) {
    for (uint32_t& vertex : element) vertex = welded[vertex];
  }
}

bool IndexedMesh::IsDegenerate(const Element& element) const {
  if (planar_) return element[0] == element[1];
  const DVec3 first = vertices_[element[1]] - vertices_[element[0]];
  const DVec3 second = vertices_[element[2]] - vertices_[element[0]];
  return length(cross(first, second)) <= 1e-6 * length(first) * length(second);
}

// A repeat has the vertices of an earlier element, and faces the same way.
std::vector<bool> IndexedMesh::FindRepeats() const {
  std::vector<std::pair<Element, uint32_t>> sorted;
  sorted.reserve(elements_.size());
  for (Element element : elements_) {
    if (!planar_)
      std::ranges::rotate(element, std::ranges::min_element(element));
    sorted.emplace_back(element, sorted.size());
  }
  Sort(sorted);
  std::vector<bool> repeated(sorted.size());
  for (size_t i = 1; i < sorted.size(); ++i)
    repeated[sorted[i].second] = sorted[i].first == sorted[i - 1].first;
  return repeated;
}

// Triangles that are wound one way surround a vertex if each edge that leaves
// it is the first of one triangle and the second of another.
Flatness IndexedMesh::FindFlatness(uint32_t fan) const {
  absl::InlinedVector<uint32_t, 8> firsts;
  absl::InlinedVector<uint32_t, 8> seconds;
  SlopeMeter slope;
  float radius = kHuge;
  const Vec3 vertex = vertices_[fans_.VertexOf(fan)];
  for (const Fans::Blade& blade : fans_.BladesOf(fan)) {
    firsts.push_back(blade[0]);
    seconds.push_back(blade[1]);
    const Vec3 first = vertices_[blade[0]] - vertex;
    const Vec3 second = vertices_[blade[1]] - vertex;
    const float area = slope.Add(first, second);
    if (area == 0) return {};
    radius = std::min(radius, area / length(second - first));
  }
  Sort(firsts);
  Sort(seconds);
  if (firsts.empty() || firsts != seconds) return {};
  return {slope.Read(), radius};
}

bool IndexedMesh::AnyCornerAround(uint32_t element, int first, int last,
                                  absl::FunctionRef<bool(Vec3)> holds) const {
  const uint32_t slot = QuantizedBvh::SlotOf(element);
  const uint32_t fan = LeafOf(element).FanAt(slot, first);
  const uint32_t a = fans_.VertexOf(fan);
  const uint32_t b = fans_.VertexOf(LeafOf(element).FanAt(slot, last));
  for (const Fans::Blade& blade : fans_.BladesOf(fan)) {
    if (a != b && blade[0] != b && blade[1] != b) continue;
    for (const uint32_t vertex : blade) {
      if (vertex != a && vertex != b && holds(vertices_[vertex])) return true;
    }
  }
  return false;
}

}  // namespace physd::internal
