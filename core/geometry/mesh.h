#ifndef PHYSD_CORE_GEOMETRY_MESH_H_
#define PHYSD_CORE_GEOMETRY_MESH_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/geometry/height_grid.h"
#include "core/geometry/indexed_mesh.h"
#include "core/geometry/tree_searches.h"
#include "core/math/linear.h"

namespace physd::internal {

// A surface of elements, however it is stored: triangles, or a polyline's
// segments. It knows enough of their neighbours to tell a real edge from a
// seam.
//
// An element's number says where it is stored, and comes from a search. Its
// index is its place in the geometry that the user gave.
class Mesh {
 public:
  // The materials are by index, or empty.
  explicit Mesh(IndexedMesh mesh, std::vector<uint8_t> materials = {});
  explicit Mesh(HeightGrid grid);

  bool planar() const { return planar_; }
  // Empty if no element has any area (planar: any length).
  const Bounds& bounds() const { return bounds_; }
  // For a closed surface, 1 if it is wound counter-clockwise seen from outside
  // and -1 if clockwise. Otherwise 0.
  float winding() const { return winding_; }
  // The number of elements, with those that no search finds.
  uint32_t size() const { return size_; }
  // The mean of the elements' widths along the axes.
  float element_size() const { return element_size_; }

  uint32_t IndexOf(uint32_t element) const {
    return indexed() ? indexed()->IndexOf(element) : grid()->IndexOf(element);
  }
  std::array<Vec3, 3> CornersOfIndex(uint32_t index) const {
    return indexed() ? indexed()->CornersOfIndex(index)
                     : grid()->CornersOfIndex(index);
  }
  bool has_materials() const {
    return indexed() ? !materials_.empty() : grid()->layout().has_materials;
  }
  std::optional<uint8_t> MaterialOfIndex(uint32_t index) const {
    if (!has_materials()) return std::nullopt;
    return indexed() ? materials_[index] : grid()->MaterialOfIndex(index);
  }

  // A segment repeats its second corner.
  std::array<Vec3, 3> Corners(uint32_t element) const {
    return indexed() ? indexed()->Corners(element) : grid()->Corners(element);
  }
  // How flat the surface is at the worst of an element's corners.
  Flatness FlatnessAt(uint32_t element) const {
    return indexed() ? indexed()->FlatnessAt(element)
                     : grid()->FlatnessAt(element);
  }
  // Whether `normal` can be a normal of the surface at the vertex or edge of
  // `element` that the bits of `corner_mask` name: nothing attached there may
  // reach farther along it. False at a seam or in a crease.
  bool IsExposed(uint32_t element, uint32_t corner_mask, Vec3 normal) const;

  // These append at least the elements that meet a region, in an order that
  // depends on the mesh alone.
  void FindElements(const Bounds& bounds, std::vector<uint32_t>& found) const;
  void FindElements(const RoundedBounds& rounded,
                    std::vector<uint32_t>& found) const;
  void FindElements(const SweptBounds& swept,
                    std::vector<uint32_t>& found) const;
  // The region is what the two boxes share.
  void FindElements(const Bounds& bounds, const OrientedBounds& box,
                    std::vector<uint32_t>& found) const;

  // Searches from near to far: see TreeSearches.
  void Cast(const SweptBounds& swept, const float& limit,
            VisitNear visit) const;
  void FindNearest(const Bounds& bounds, const float& limit,
                   VisitNear visit) const;

  // One of these is null.
  const IndexedMesh* indexed() const {
    return std::get_if<IndexedMesh>(&form_);
  }
  const HeightGrid* grid() const { return std::get_if<HeightGrid>(&form_); }

 private:
  // Calls search(searches, tree).
  template <typename Search>
  void WithTree(Search search) const;

  bool planar_ = false;
  float winding_ = 0;
  uint32_t size_;
  float element_size_;
  Bounds bounds_;
  std::variant<IndexedMesh, HeightGrid> form_;
  std::vector<uint8_t> materials_;
};

// The elements that one search finds. They lie in a list that belongs to the
// thread, so that a search seldom allocates. Searches may nest.
class FoundElements {
 public:
  template <typename... Region>
  explicit FoundElements(const Mesh& mesh, const Region&... region)
      : list_(ListOfThread()), begin_(list_.size()) {
    mesh.FindElements(region..., list_);
  }
  FoundElements(const FoundElements&) = delete;
  FoundElements& operator=(const FoundElements&) = delete;
  ~FoundElements();

  bool empty() const { return list_.size() == begin_; }

  template <typename Visit>
  void ForEach(Visit visit) const {
    // A nested search may move the list.
    for (size_t i = begin_, end = list_.size(); i < end; ++i) visit(list_[i]);
  }

 private:
  static std::vector<uint32_t>& ListOfThread();

  std::vector<uint32_t>& list_;
  size_t begin_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_MESH_H_
