// A sparse, symmetric and positive definite matrix of 6 x 6 blocks, and its
// factorisation as L D L^T.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_BLOCK_MATRIX_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_BLOCK_MATRIX_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/dynamics/direct/elimination.h"
#include "core/dynamics/direct/vec6.h"

namespace physd::internal {

class BlockMatrix {
 public:
  // Makes it block diagonal. `pattern` must last until the next reset.
  void Reset(const SparsePattern& pattern, std::span<const Mat6> diagonal);

  // These are for filling it, before Factor. Only the upper half of a diagonal
  // block is read.
  Mat6& diagonal(uint32_t node) { return diagonal_[node]; }
  Mat6& block(uint32_t index) { return blocks_[index]; }

  void Factor();
  // Replaces the right-hand side, by node, with the solution.
  void Solve(std::span<Vec6> vector) const;

 private:
  void FactorNode(uint32_t node);
  void UpdateLaterNodes(uint32_t node);

  const SparsePattern* pattern_ = nullptr;
  // Once factored, these hold the rows of D L^T.
  std::vector<Mat6> diagonal_;
  std::vector<Mat6> blocks_;
  std::vector<std::array<double, 6>> inverse_pivots_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_BLOCK_MATRIX_H_
