// The bodies of a direct system: their mass matrices, with geometric stiffness.
//
// A force f at the end of an arm r turns the body back when it strays, like a
// torsion spring of stiffness K = |f| |r| across the arm. On a light link that
// carries a heavy load, that spring is far too stiff for a substep h, and the
// link would buzz and fly apart. So it is integrated implicitly, which adds h^2
// K to the inertia (Tournier and others, "Stable Constrained Dynamics", 2015).
// That also damps, so only what stability needs is added (Andrews, Teichmann
// and Kry, "Geometric Stiffness for Real-time Constrained Multibody Dynamics",
// 2017).
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_BODIES_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_BODIES_H_

#include <span>
#include <vector>

#include "core/dynamics/direct/direct_system.h"
#include "core/dynamics/direct/vec6.h"
#include "core/dynamics/kernels.h"

namespace physd::internal {

// The share of its momentum that added inertia keeps from one substep to the
// next. With none, a heavy pendulum on a light chain would soon stop swinging,
// and with all, the chain would never stop ringing.
inline constexpr float kKeptMomentumShare = 0.9F;
// The (angular frequency * substep)^2 that is left to explicit integration,
// which is stable up to 4.
inline constexpr float kExplicitStiffness = 0.5F;

class DirectBodies {
 public:
  void Prepare(const SolverContext& context, const DirectSystem& system);

  // What a rigid row may have to hold: the mass of all the bodies, and their
  // inertia about their common centre.
  double total_mass() const { return total_mass_; }
  double total_inertia() const { return total_inertia_; }

  // The stiffness about each of the body's principal axes, for a unit of force
  // at an arm in its own frame.
  static Vec3 LeverageOf(const Body& body, Vec3 arm);
  // To work out the stiffness anew: clear it, add each joint's pull on each
  // side, and write the masses. `pull` is the size of an impulse times h.
  void ClearPulls();
  void AddPull(uint32_t node, Vec3 leverage, float pull) {
    if (node < nodes_.size() && pull > 0)
      nodes_[node].stiffness += leverage * pull;
  }
  // Whether the pulls would now make a body unstable with the masses that were
  // last written, given these changes of velocity.
  bool HaveOutgrownMasses(std::span<const Vec6> motion) const;
  void WriteMasses(std::vector<Mat6>& masses);

  // Writes the momentum that the added inertia does not keep, by node. It keeps
  // a share of what it had, and inertia that has been added since has none.
  void WriteDamping(float kept_share, std::span<Vec6> impulses) const;
  // Call it when that has been applied.
  void NoteDamped();

  // Changes the solver's velocities. Returns false, and changes none, if one
  // would overflow.
  bool Apply(std::span<const Vec6> motion) const;
  // Moves the bodies as those velocities would in a substep, or by a share of
  // that if it is far.
  void Displace(std::span<const Vec6> motion) const;

 private:
  struct Node {
    const Body* body = nullptr;
    uint32_t place = 0;
    // The rest is about the principal axes, which these turn into the world's.
    DVec3 inertia{0};
    Mat3 axes;
    // h^2 K, by the latest pulls.
    Vec3 stiffness{0};
    // What is added to the inertia in the masses, and what was at the last
    // damping.
    Vec3 added{0};
    Vec3 last_added{kHuge};
  };

  static Velocity FreePart(const Body& body, const Vec6& motion);
  void MeasureTotals();
  void WriteMass(Node& node, Mat6& mass) const;

  const SolverContext* context_ = nullptr;
  std::vector<Node> nodes_;
  double total_mass_ = 0;
  double total_inertia_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_BODIES_H_
