// What the direct solver solves, with no word of joints or manifolds.
//
// A row with Jacobian J answers the bodies' velocities v with the impulse
//
//   p = clamp(center - stiffness (J v + bias), low, high),
//
// and the velocities are those at which M (v - v0) is the sum of J^T p. That is
// the minimum of a convex function, so it exists and is unique, however many
// rows are redundant or contradict each other. The formulation is that of
// Todorov, "Convex and analytically-invertible dynamics with contacts and
// constraints" (2014), and friction takes its limit from the last estimate of
// the load, as in Castro, Han and Masterjohn, "Irrotational Contact Fields"
// (2025).
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_PROBLEM_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_PROBLEM_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/dynamics/direct/elimination.h"
#include "core/dynamics/direct/vec6.h"

namespace physd::internal {

struct Row {
  double Speed(const Vec6& of_a, const Vec6& of_b) const {
    return SumOf(HalfDots(a, of_a) + HalfDots(b, of_b));
  }

  // The Jacobian's halves.
  Vec6 a, b;
  // Impulse per speed. A row with none is left out.
  double stiffness = 0;
  double low = 0;
  double high = 0;
  // The lighter side's effective mass, which says when an impulse is small.
  double mass = 0;
  // The impulse before clamping, at the current velocities.
  double trial = 0;
  // The impulse that the current velocities contain.
  double impulse = 0;
  // A solve starts by taking the row to be at a bound if this is, and else to
  // be active.
  double guess = 0;

  // The rest belongs to Newton's method. Its linear model of the row is
  // `model` + `slope` * `change` of the trial.
  double model = 0;
  double slope = 0;
  double change = 0;
};

// One to three neighbouring rows whose impulses are bounded together, by a
// coefficient times their link's load.
struct Friction {
  uint32_t first_row = 0;
  uint32_t size = 0;
  double coefficient = 0;

  // The rest belongs to Newton's method.
  double limit = 0;
  bool slides = false;
  // While it slides, the direction of its impulse.
  std::array<double, 3> direction = {};
};

// The rows between two bodies.
struct Link {
  // A side that the rows cannot push has the node after the last.
  uint32_t node_a = 0;
  uint32_t node_b = 0;
  // Their block in the pattern, if both are pushed.
  uint32_t block = 0;
  // Rows with bounds of their own come first, and their sum is the load.
  uint32_t first_row = 0;
  uint32_t bounded_rows = 0;
  uint32_t row_count = 0;
  uint32_t first_friction = 0;
  uint32_t friction_count = 0;
};

struct Problem {
  std::span<Row> RowsOf(const Link& link) {
    return {rows.data() + link.first_row, link.row_count};
  }
  std::span<Row> BoundedRowsOf(const Link& link) {
    return {rows.data() + link.first_row, link.bounded_rows};
  }
  std::span<Row> RowsOf(const Friction& friction) {
    return {rows.data() + friction.first_row, friction.size};
  }
  std::span<Friction> FrictionsOf(const Link& link) {
    return {frictions.data() + link.first_friction, link.friction_count};
  }

  const SparsePattern* pattern = nullptr;
  // By node.
  std::vector<Mat6> masses;
  std::vector<Link> links;
  std::vector<Row> rows;
  std::vector<Friction> frictions;
  // A row that is wrong by less than this speed is right.
  double tolerance = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_PROBLEM_H_
