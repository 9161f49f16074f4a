#include "core/dynamics/direct/block_matrix.h"

#include <array>

namespace physd::internal {

namespace {

// Subtracts left^T diag(scales) right.
template <bool kSymmetric>
void SubtractProduct(const Mat6& left, std::array<double, 6> scales,
                     const Mat6& right, Mat6& result) {
  for (double& scale : scales) scale = -scale;
  AddOuters<kSymmetric>(
      [&](size_t k) -> const Vec6& { return left[k]; }, scales,
      [&](size_t k) -> const Vec6& { return right[k]; }, result);
}

}  // namespace

void BlockMatrix::Reset(const SparsePattern& pattern,
                        std::span<const Mat6> diagonal) {
  pattern_ = &pattern;
  diagonal_.assign(diagonal.begin(), diagonal.end());
  blocks_.assign(pattern.columns.size(), {});
  inverse_pivots_.resize(pattern.size());
}

// Gaussian elimination within the node's six rows. A pivot that rounding has
// wiped out gets no motion.
void BlockMatrix::FactorNode(uint32_t node) {
  Mat6& own = diagonal_[node];
  std::array<double, 6>& inverses = inverse_pivots_[node];
#pragma GCC unroll 6
  for (int k = 0; k < 6; ++k) {
    inverses[k] = own[k][k] > 0 ? 1 / own[k][k] : 0;
#pragma GCC unroll 6
    for (int row = k + 1; row < 6; ++row) {
      const double factor = own[k][row] * inverses[k];
      for (int i = row / 2; i < 3; ++i)
        own[row].pairs[i] -= own[k].pairs[i] * factor;
    }
  }
  for (uint32_t index = pattern_->first_block[node];
       index < pattern_->first_block[node + 1]; ++index) {
    Mat6& block = blocks_[index];
#pragma GCC unroll 6
    for (int row = 1; row < 6; ++row) {
      Vec6 sum = block[row];
#pragma GCC unroll 6
      for (int k = 0; k < row; ++k)
        sum.AddScaled(block[k], -own[k][row] * inverses[k]);
      block[row] = sum;
    }
  }
}

// The Schur complement: every two neighbours of the node become coupled.
void BlockMatrix::UpdateLaterNodes(uint32_t node) {
  const std::vector<uint32_t>& columns = pattern_->columns;
  const uint32_t end = pattern_->first_block[node + 1];
  for (uint32_t i = pattern_->first_block[node]; i < end; ++i) {
    SubtractProduct<true>(blocks_[i], inverse_pivots_[node], blocks_[i],
                          diagonal_[columns[i]]);
    uint32_t target = pattern_->first_block[columns[i]];
    for (uint32_t j = i + 1; j < end; ++j) {
      while (columns[target] != columns[j]) ++target;
      SubtractProduct<false>(blocks_[i], inverse_pivots_[node], blocks_[j],
                             blocks_[target]);
    }
  }
}

void BlockMatrix::Factor() {
  for (uint32_t node = 0; node < pattern_->size(); ++node) {
    FactorNode(node);
    UpdateLaterNodes(node);
  }
}

void BlockMatrix::Solve(std::span<Vec6> vector) const {
  const std::vector<uint32_t>& first_block = pattern_->first_block;
  const std::vector<uint32_t>& columns = pattern_->columns;
  for (uint32_t node = 0; node < pattern_->size(); ++node) {
    const Mat6& own = diagonal_[node];
    std::array<double, 6> y = {};
#pragma GCC unroll 6
    for (int row = 0; row < 6; ++row) {
      double sum = vector[node][row];
#pragma GCC unroll 6
      for (int k = 0; k < row; ++k) sum -= own[k][row] * y[k];
      y[row] = sum * inverse_pivots_[node][row];
    }
    vector[node] = Vec6::Of({y[0], y[1], y[2]}, {y[3], y[4], y[5]});
    for (uint32_t i = first_block[node]; i < first_block[node + 1]; ++i) {
      Vec6 sum = vector[columns[i]];
#pragma GCC unroll 6
      for (int k = 0; k < 6; ++k) sum.AddScaled(blocks_[i][k], -y[k]);
      vector[columns[i]] = sum;
    }
  }
  for (uint32_t node = pattern_->size(); node-- > 0;) {
    const Mat6& own = diagonal_[node];
    std::array<Double2, 6> later = {};
    for (uint32_t i = first_block[node]; i < first_block[node + 1]; ++i) {
#pragma GCC unroll 6
      for (int k = 0; k < 6; ++k)
        later[k] += HalfDots(blocks_[i][k], vector[columns[i]]);
    }
    std::array<double, 6> x = {};
#pragma GCC unroll 6
    for (int row = 5; row >= 0; --row) {
      double sum = SumOf(later[row]);
#pragma GCC unroll 6
      for (int k = 5; k > row; --k) sum += own[row][k] * x[k];
      x[row] = vector[node][row] - sum * inverse_pivots_[node][row];
    }
    vector[node] = Vec6::Of({x[0], x[1], x[2]}, {x[3], x[4], x[5]});
  }
}

}  // namespace physd::internal
