#include "core/dynamics/direct/elimination.h"

#include <algorithm>

#include "core/base/assert.h"

namespace physd::internal {

uint32_t SparsePattern::Find(uint32_t row, uint32_t column) const {
  const auto found =
      std::lower_bound(columns.begin() + first_block[row],
                       columns.begin() + first_block[row + 1], column);
  PHYSD_ASSERT(found != columns.end() && *found == column);
  return found - columns.begin();
}

void Elimination::Enqueue(uint32_t vertex) {
  const uint32_t degree = vertices_[vertex].degree;
  if (degree >= queues_.size()) queues_.resize(degree + 1);
  queues_[degree].vertices.push_back(vertex);
  least_degree_ = std::min(least_degree_, degree);
}

void Elimination::Connect(uint32_t vertices, std::span<const Edge> edges) {
  vertices_.assign(vertices, {});
  for (Queue& queue : queues_) {
    queue.vertices.clear();
    queue.next = 0;
  }
  least_degree_ = mark_ = 0;
  for (const auto& [a, b] : edges) {
    vertices_[a].neighbors.push_back(b);
    vertices_[b].neighbors.push_back(a);
  }
  for (uint32_t vertex = 0; vertex < vertices; ++vertex) {
    Fill(vertex, {});
    Enqueue(vertex);
  }
}

uint32_t Elimination::TakeLeast() {
  for (;; ++least_degree_) {
    Queue& queue = queues_[least_degree_];
    while (queue.next < queue.vertices.size()) {
      const uint32_t vertex = queue.vertices[queue.next++];
      if (!IsEliminated(vertex) && vertices_[vertex].degree == least_degree_)
        return vertex;
    }
  }
}

void Elimination::Fill(uint32_t vertex, std::span<const uint32_t> clique) {
  vertices_[vertex].mark = ++mark_;
  const auto is_new = [&](uint32_t other) {
    return !IsEliminated(other) &&
           std::exchange(vertices_[other].mark, mark_) != mark_;
  };
  auto& neighbors = vertices_[vertex].neighbors;
  size_t kept = 0;
  for (const uint32_t other : neighbors) {
    if (is_new(other)) neighbors[kept++] = other;
  }
  neighbors.resize(kept);
  for (const uint32_t other : clique) {
    if (is_new(other)) neighbors.push_back(other);
  }
  vertices_[vertex].degree = neighbors.size();
}

bool Elimination::Run(uint32_t vertices, std::span<const Edge> edges,
                      size_t most_work, SparsePattern& pattern) {
  Connect(vertices, edges);
  std::vector<uint32_t>& columns = pattern.columns;
  pattern.first_block.assign(1, 0);
  columns.clear();
  size_t& work = pattern.work = 0;
  for (uint32_t node = 0; node < vertices; ++node) {
    Vertex& vertex = vertices_[TakeLeast()];
    vertex.node = node;
    work += size_t{vertex.degree} * (vertex.degree + 3) / 2;
    if (work > most_work) return false;
    for (const uint32_t other : vertex.neighbors) {
      if (!IsEliminated(other)) columns.push_back(other);
    }
    const auto clique = std::span(columns).subspan(pattern.first_block.back());
    pattern.first_block.push_back(columns.size());
    for (const uint32_t other : clique) {
      // A leaf fills nothing, so the long list of a hub is not searched.
      clique.size() == 1 ? void(--vertices_[other].degree)
                         : Fill(other, clique);
      Enqueue(other);
    }
  }
  for (uint32_t& column : columns) column = NodeOf(column);
  for (uint32_t node = 0; node < vertices; ++node) {
    std::sort(columns.begin() + pattern.first_block[node],
              columns.begin() + pattern.first_block[node + 1]);
  }
  return true;
}

}  // namespace physd::internal
