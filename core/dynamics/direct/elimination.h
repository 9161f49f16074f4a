// The order in which a sparse factorisation eliminates bodies, and the blocks
// that it fills. It takes the body with the fewest neighbours first (minimum
// degree; Tinney and Walker, 1967). A tree then fills nothing, so it is solved
// in linear time, as in Baraff's "Linear-Time Dynamics using Lagrange
// Multipliers" (1996), and each loop fills a few blocks.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_ELIMINATION_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_ELIMINATION_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"

namespace physd::internal {

// The blocks above the diagonal of a factor. Nodes are in elimination order.
struct SparsePattern {
  uint32_t size() const { return first_block.size() - 1; }
  // The block of two nodes that are joined, for row < column.
  uint32_t Find(uint32_t row, uint32_t column) const;

  // By node, and one more.
  std::vector<uint32_t> first_block;
  // By block, ascending within a node.
  std::vector<uint32_t> columns;
  // The products of two blocks that a factorisation takes.
  size_t work = 0;
};

class Elimination {
 public:
  using Edge = std::pair<uint32_t, uint32_t>;

  // Returns false as soon as it is clear that a factorisation would take more
  // than `most_work` products of blocks. Edges may repeat.
  bool Run(uint32_t vertices, std::span<const Edge> edges, size_t most_work,
           SparsePattern& pattern);

  // The node that the last run made of a vertex.
  uint32_t NodeOf(uint32_t vertex) const { return vertices_[vertex].node; }

 private:
  struct Vertex {
    // It may still list some that have been eliminated.
    absl::InlinedVector<uint32_t, 6> neighbors;
    uint32_t degree = 0;
    uint32_t node = UINT32_MAX;
    uint32_t mark = 0;
  };
  struct Queue {
    std::vector<uint32_t> vertices;
    size_t next = 0;
  };

  void Connect(uint32_t vertices, std::span<const Edge> edges);
  void Enqueue(uint32_t vertex);
  uint32_t TakeLeast();
  bool IsEliminated(uint32_t vertex) const {
    return vertices_[vertex].node != UINT32_MAX;
  }
  // Makes `vertex` a neighbour of all the others in `clique`.
  void Fill(uint32_t vertex, std::span<const uint32_t> clique);

  std::vector<Vertex> vertices_;
  // By degree. An entry is stale once its vertex has another degree.
  std::vector<Queue> queues_;
  uint32_t least_degree_ = 0;
  uint32_t mark_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_ELIMINATION_H_
