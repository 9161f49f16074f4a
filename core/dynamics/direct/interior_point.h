// Linear models for a primal-dual interior-point method (Wright, 1997), which
// takes about ten steps however tangled the contacts are.
//
// A row that only pushes has an impulse p and an excess speed w, of which one
// must be zero. The method keeps both positive, aims at p w = mu * mass, and
// lets mu fall. So a doubtful row is merely soft, and no step has to choose.
// For a ball, with the impulse q as a share of the limit and the sliding
// velocity u, the same conditions are u = -z q and z (1 - |q|^2) / 2 = a small
// speed.
//
// Where the textbook shortens the whole step so that all stay positive, each
// row here stops short of its own bound. On heaps that takes fewer steps, but
// it is not sure to converge. So the run without friction, which is the
// safeguard, goes by the textbook.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_INTERIOR_POINT_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_INTERIOR_POINT_H_

#include <vector>

#include "core/dynamics/direct/linear_step.h"
#include "core/dynamics/direct/problem.h"

namespace physd::internal {

class InteriorPoint {
 public:
  // Starts, before any step, from the rows' guesses, blurred over this speed.
  void Start(Problem& problem, double speed, bool with_friction);
  // Lowers mu, but not below the square of this speed.
  void SetModels(double least_speed, LinearStep& step);
  // Takes the result of the step.
  void Update();

 private:
  struct Pusher {
    double impulse = 0;
    double speed = 0;
  };
  struct Slider {
    DVec3 share{0};
    double speed = 0;
    double limit = 0;
  };

  // The small speed of a ball.
  double TargetOf(const Ball& ball) const;
  double SafeShare() const;
  void SetLimits();
  void SetModel(Ball& ball, const Slider& slider, LinearStep& step) const;
  void Update(const Ball& ball, Slider& slider) const;

  Problem* problem_ = nullptr;
  bool with_friction_ = true;
  double mu_ = 0;
  // As in the problem's lists.
  std::vector<Pusher> pushers_;
  std::vector<Slider> sliders_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_INTERIOR_POINT_H_
