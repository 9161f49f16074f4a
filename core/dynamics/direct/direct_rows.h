// Makes a Problem of the rows that the wide kernels have written, and hands the
// impulses back.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_ROWS_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_ROWS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "core/dynamics/direct/direct_blocks.h"
#include "core/dynamics/direct/direct_bodies.h"
#include "core/dynamics/direct/problem.h"

namespace physd::internal {

// What a solve is for.
enum class DirectPass : uint8_t { kMove, kCorrect, kRelax, kBounce };

class DirectRows {
 public:
  // The arguments must last until the step ends.
  void Build(const SolverContext& context, const DirectSystem& system,
             const DirectBlocks& blocks, const DirectBodies& bodies,
             Problem& problem);
  // Call it whenever the kernels have written the joints' rows anew.
  void LoadJoints();

  // Tells the bodies how hard the joints pull, by the rows' guesses.
  void WritePulls(DirectBodies& bodies) const;
  // Stiffens rods and ropes against swaying by the same.
  void UpdateSway();

  // Sets the rows' trials for the velocities as they are. The links of a body
  // that has overflowed are left out (see SolverBodies), and then it returns
  // false.
  bool Aim(DirectPass pass);
  // Until the joints are loaded again, takes the anchors to move straight.
  // After a snap, the spins that their circles were worked out from are gone.
  void DropCurvature() { curved_ = false; }
  // Between these two, only the rigid rows are there.
  void BeginCorrection();
  void EndCorrection();
  // Starts a substep, whose velocities contain no impulse yet.
  void ClearImpulses();
  void StoreImpulses() const;
  // Call it after each substep.
  void NoteLoads();
  // Stores the part of the impulses that has lasted for a few substeps. The
  // iterative solver would take the impulse of a hit for a load, and throw the
  // bodies apart with it.
  void StoreLoads() const;

 private:
  enum class Kind : uint8_t {
    // These hold a position: a point of a manifold, and a lock, a limit or a
    // spring.
    kPoint,
    kTreeJoint,
    // The same in a joint that closes a loop. It may be redundant or
    // impossible, so it
    // gives way to the rest.
    kLoopJoint,
    // These hold a speed, so they go on from their last impulse, and never
    // creep.
    kMotor,
    kFriction,
    // The geometric stiffness of a distance: two rows across it, which follow
    // the
    // distance's own.
    kSway,
  };
  struct Source {
    RowView view;
    Kind kind = Kind::kPoint;
    bool linear = true;
    bool only_pushes = false;
    bool soft = false;
    // For sway, the distance's rows.
    uint8_t distance_rows = 0;
    // That of the last move. Relaxation goes on with a spring's equation from
    // the error before the move.
    float bias = 0;
  };
  struct Ends {
    uint32_t place_a = 0;
    uint32_t place_b = 0;
    // A joint's first row.
    RowView anchors;
    // For a joint: see DirectBodies.
    Vec3 leverage_a{0};
    Vec3 leverage_b{0};
    // The sum of its impulses' sizes in the last substeps, the latest first.
    std::array<float, 3> loads = {kHuge, kHuge, kHuge};
  };

  void BeginLink(uint32_t body_a, float response_a, uint32_t body_b,
                 float response_b, RowView anchors);
  void AddRow(const Source& source);
  void AddPusher(const Source& source);
  void AddBall(uint32_t size, double coefficient);
  void AddPart(const JointPart& part, Kind kind, RowView view);
  void AddFriction(RowView view, uint32_t size, bool linear);
  void AddJoint(const Joint& joint, bool closes_loop, RowView view);
  void AddManifold(const Manifold& manifold, RowView view);
  double RigidStiffness(const Source& source, double mass) const;
  void Load(Source& source, Row& row) const;
  bool HasAbsurdLoad() const;
  void SoftenMisfits();
  void LoadDriveLimits();
  double GentleBias(const Source& source) const;
  void UpdateSway(const Ends& ends, size_t first);
  double TrialOf(DirectPass pass, Source& source, const Row& row,
                 double speed) const;

  const SolverContext* context_ = nullptr;
  const DirectSystem* system_ = nullptr;
  const DirectBodies* bodies_ = nullptr;
  Problem* problem_ = nullptr;
  // By row, and by link. The joints come first.
  std::vector<Source> sources_;
  std::vector<Ends> ends_;
  std::vector<Row> saved_rows_;
  size_t joint_rows_ = 0;
  bool curved_ = true;
  bool any_sway_ = false;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_ROWS_H_
