// What the direct solver solves, with no word of joints or manifolds.
//
// A row with Jacobian J answers the bodies' velocities v with the trial impulse
//
//   t = center - stiffness (J v + bias),
//
// or with the nearest impulse to that which its bounds allow. The velocities
// are those at which M (v - v0) is the sum of J^T times the impulses. For given
// bounds that is the minimum of a convex function, so it exists and is unique,
// however many rows are redundant or contradict each other (Todorov, "Convex
// and analytically-invertible dynamics with contacts and constraints", 2014).
// Friction takes its bound from the latest estimate of its load.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_PROBLEM_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_PROBLEM_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/dynamics/direct/elimination.h"
#include "core/dynamics/direct/vec6.h"

namespace physd::internal {

struct Row {
  double Speed(const Vec6& of_a, const Vec6& of_b) const {
    return SumOf(HalfDots(a, of_a) + HalfDots(b, of_b));
  }
  // How much faster it opens than its impulse accounts for. That is zero unless
  // it is at a bound: then it is the speed at which a gap opens, or a surface
  // slides.
  double ExcessSpeed() const {
    return stiffness > 0 ? (impulse - trial) / stiffness : 0;
  }

  // The Jacobian's halves.
  Vec6 a, b;
  // Impulse per speed. A row with none is left out.
  double stiffness = 0;
  // The two bodies' own effective mass, which says when an impulse is small.
  double mass = 0;
  // At the current velocities, and the impulse that those contain.
  double trial = 0;
  double impulse = 0;
  // The impulse that the last solve found, for the next to start from.
  double guess = 0;
  // For a linear step, its impulse is model + slope * (the change of its
  // trial).
  double model = 0;
  double slope = 1;
};

// One to three neighbouring rows whose impulses, as one vector, are no longer
// than a limit: a friction, or a drive with a greatest force.
struct Ball {
  uint32_t link = 0;
  uint32_t first_row = 0;
  uint32_t size = 0;
  // A friction's limit is this times its link's load. A drive has none.
  double coefficient = 0;
  double limit = 0;
  // For a linear step, the share of the rows' slope that is missing along a
  // unit direction. It is 1 while the impulse is at its limit.
  double saturation = 0;
  DVec3 direction{0};
};

// The rows between two bodies.
struct Link {
  // A side that the rows cannot push has the node after the last.
  uint32_t node_a = 0;
  uint32_t node_b = 0;
  // Their block in the pattern, if both are pushed.
  uint32_t block = 0;
  uint32_t first_row = 0;
  uint32_t row_count = 0;
  // A manifold's first rows are its points, whose sum is its load.
  uint32_t point_count = 0;
};

struct Problem {
  std::span<Row> RowsOf(const Link& link) {
    return {rows.data() + link.first_row, link.row_count};
  }
  std::span<Row> RowsOf(const Ball& ball) {
    return {rows.data() + ball.first_row, ball.size};
  }

  // Sets the frictions' limits from one estimate of the points' impulses.
  void SetLimits(double Row::* impulse) {
    for (Ball& ball : balls) {
      if (ball.coefficient == 0) continue;
      const Link& link = links[ball.link];
      double load = 0;
      for (const Row& point : RowsOf(link).first(link.point_count))
        load += point.*impulse;
      ball.limit = load > 0 ? ball.coefficient * load : 0;
    }
  }

  const SparsePattern* pattern = nullptr;
  // By node.
  std::vector<Mat6> masses;
  std::vector<Link> links;
  std::vector<Row> rows;
  // The rows that only push. A row that is in neither list has no bound.
  std::vector<uint32_t> pushers;
  std::vector<Ball> balls;
  // A speed that is too small to matter.
  double tolerance = 0;
};

// A value of each of a ball's rows.
template <typename Value>
DVec3 VectorOf(std::span<const Row> rows, Value value) {
  DVec3 vector(0);
  for (size_t i = 0; i < rows.size(); ++i)
    vector[i] = std::invoke(value, rows[i]);
  return vector;
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_PROBLEM_H_
