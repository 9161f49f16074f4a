#ifndef PHYSD_WORLD_H_
#define PHYSD_WORLD_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "physd/body.h"
#include "physd/collider.h"
#include "physd/events.h"
#include "physd/executor.h"
#include "physd/force.h"
#include "physd/hooks.h"
#include "physd/ids.h"
#include "physd/joint.h"
#include "physd/queries.h"
#include "physd/settings.h"
#include "physd/vector.h"

namespace physd {

namespace internal {
struct Simulation;
}  // namespace internal

// The wall time of the last step's phases, and the size of its work.
struct StepProfile {
  double broad_phase_seconds = 0;
  double narrow_phase_seconds = 0;
  double prepare_seconds = 0;
  double solve_seconds = 0;
  double write_back_seconds = 0;
  double sweep_seconds = 0;
  double event_seconds = 0;
  double sleep_seconds = 0;
  int awake_bodies = 0;
  // Of those, at the end of the step.
  int fell_asleep = 0;
  int pairs = 0;
  int contacts = 0;
  int joints = 0;
  int colors = 0;
  // The sets of islands that were solved apart from each other.
  int groups = 0;
  // Where extra effort went: the bodies that had more substeps than configured,
  // and the most that any had.
  int substepped_bodies = 0;
  int most_substeps = 0;
  // The bodies that the direct solver took, the matrices that it factored, and
  // its part of `solve_seconds`.
  int direct_bodies = 0;
  int factorizations = 0;
  double direct_seconds = 0;
  // Whether TryStep refused pairs only after the bodies had moved. The new
  // pairs were then left to the next step, so from here on the results may
  // differ from those under a higher limit.
  bool deferred_pairs = false;
  // Moving characters, attachments and kinematic targets, casting wheels, and
  // finding the forces of water and fields, which is a phase of its own.
  double character_seconds = 0;
};

// What a body added to the last step.
struct BodyCost {
  BodyId id{};
  // Its part of the step's work, from 0 to 1. This is an estimate from counts.
  double share = 0;
  // The pairs of colliders that it is in, whose bounds overlap.
  int pairs = 0;
  // Those of them that were solved.
  int contacts = 0;
  int joints = 0;
};

// A collider's bounding box, along the world's axes.
struct ColliderBounds {
  BodyId body{};
  Vector3 low;
  Vector3 high;
};

// Builds of one revision give the same bits, and read each other's caches.
inline constexpr uint32_t kEngineRevision = 7;

// The most that one touching pair adds to the heap at the peak of a step, with
// its events, scratch space and the growth of vectors. That is for a mesh that
// is touched in eight directions; two convex shapes take under a quarter of it.
// A step also takes a few MiB that do not grow with the pairs.
inline constexpr size_t kMostBytesPerPair = 8192;
inline constexpr size_t kMostBytesPerConvexPair = kMostBytesPerPair / 4;

// Pairs of colliders that a step has found, and is about to track.
struct NewPairs {
  size_t count = 0;
  // The most that they can add to the heap.
  size_t bytes = 0;
};

// Says whether a step may take the memory for them.
using AdmitPairs = absl::FunctionRef<bool(const NewPairs&)>;

// The last tick, and the end of the ids, so that a double holds each exactly.
inline constexpr uint64_t kMostProgress = (uint64_t{1} << 53) - 1;

// How far a world has come. Each number is at most kMostProgress.
struct Progress {
  uint64_t tick = 0;
  // The ids that it will assign next.
  uint64_t next_body_id = kFirstAssignedId;
  uint64_t next_collider_id = kFirstAssignedId;
  uint64_t next_joint_id = kFirstAssignedId;
};

// A rigid-body world. The same calls give the same bits on any number of
// threads and any SIMD width. Const methods may run at the same time as each
// other; any other call needs the world to itself.
//
// An edit that fails changes nothing. It returns INVALID_ARGUMENT (see
// validation.h), NOT_FOUND, ALREADY_EXISTS, or OUT_OF_RANGE if no id is left to
// assign. One that succeeds wakes what it affects. In a planar world, motion
// out of the plane is ignored.
class World {
 public:
  // To rebuild a world, pass its progress. The ids that it had assigned can
  // then be chosen. If it had taken a step, colliders get no DeepOverlap until
  // the rebuild ends: with RestoreTouches, LoadCaches or the next tick.
  static absl::StatusOr<World> Create(const WorldSettings& settings = {},
                                      const Progress& progress = {});

  // A copy goes on bit for bit, and shares only shapes, hooks and constraints.
  // Assigning reuses memory, which suits rollback.
  World(const World& other);
  World& operator=(const World& other);

  World(World&&) noexcept;
  World& operator=(World&&) noexcept;
  ~World();

  // Advances by one tick. Returns the events since the last Step or
  // FlushEvents, which stay valid until the next of either. At the last tick it
  // only flushes the events.
  std::span<const Event> Step(Executor* executor = nullptr);
  // The same, unless the bounds of more than `most_pairs` pairs of colliders
  // would overlap. Then it is RESOURCE_EXHAUSTED, and nothing has moved. A pair
  // takes up to kMostBytesPerPair, and n bodies in one place make n * n / 2. At
  // the last tick it is OUT_OF_RANGE.
  absl::StatusOr<std::span<const Event>> TryStep(size_t most_pairs,
                                                 Executor* executor = nullptr);
  // Likewise if `admit` returns false. It is called on the stepping thread, up
  // to three times, and may read pair_count but nothing else of the world.
  absl::StatusOr<std::span<const Event>> TryStep(size_t most_pairs,
                                                 Executor* executor,
                                                 AdmitPairs admit);
  // The pairs of colliders that the world tracks because their bounds overlap.
  // Of sleeping bodies, only those that are about to touch or do count. TryStep
  // adds those that it finds to this number.
  size_t pair_count() const;
  // About the memory that its history takes.
  size_t history_bytes() const;
  // The earliest that a query can look back to.
  uint64_t oldest_tick() const;
  // While held, a step breaks no joint, and removes or disables no body unless
  // its motion is not finite. Kicks still happen. This suits the replay of a
  // log that itself says what went. A hold belongs to this object: copying,
  // assigning a copy and loading caches neither pass it on nor end it.
  void HoldStructure(bool hold);
  // Brings the awake bodies into the cache. Call it just before Step if many
  // small worlds take turns on one thread. It changes no result.
  void Prefetch() const;
  // Returns the events that edits have caused, without stepping.
  std::span<const Event> FlushEvents();
  // Visits the bodies that were awake in the last step and still exist,
  // including those that fell asleep at its end.
  void ForEachMovedBody(absl::FunctionRef<void(const BodyState&)> visit) const;

  // The number of steps taken.
  uint64_t tick() const;
  // True if a step would change nothing but the tick.
  bool idle() const;
  // Counts ticks without stepping. The world must be idle.
  absl::Status SkipTicks(uint64_t count);
  const StepProfile& profile() const;
  // Up to `count` bodies, the costliest first. It goes over all bodies, pairs
  // and joints once.
  std::vector<BodyCost> CostliestBodies(size_t count) const;
  // A hash of the bodies' ids, poses, velocities and sleep.
  uint64_t StateHash() const;

  Progress progress() const;
  // All that the world knows beyond its definitions, its history and its
  // events.
  std::string SaveCaches() const;
  // Makes a world go on bit for bit like the one that saved `caches`. It must
  // have that one's kEngineRevision, progress, settings, bodies, joints,
  // kinematic targets, and states of characters, vehicles, attachments and
  // forces.
  absl::Status LoadCaches(std::string_view caches);
  // For a world that was rebuilt without its caches, once all is added: these
  // pairs count as started, so they give no CollisionStarted and no reaction.
  // Each gets its CollisionEnded as any touch does: in the next step if it
  // turns out not to touch, and at once if its colliders cannot meet at all.
  // It is an error to list a pair twice, one that has started, an unknown
  // collider or two of one body. The message starts "pairs[index]: ".
  absl::Status RestoreTouches(
      std::span<const std::pair<ColliderId, ColliderId>> pairs);

  const WorldSettings& settings() const;
  absl::Status SetSettings(const WorldSettings& settings);
  void SetHooks(StepHooks hooks);

  absl::StatusOr<BodyId> AddBody(const BodyDefinition& definition);
  // Removes its colliders, joints and constraints too.
  absl::Status RemoveBody(BodyId id);
  absl::Status SetProperties(BodyId id, const BodyProperties& properties);
  absl::Status Teleport(BodyId id, const Pose& pose);
  // An absent part is kept. Ends a move to a target, throws a character into
  // the air, and does nothing to a static or disabled body.
  absl::Status SetVelocity(BodyId id, const std::optional<Vector3>& linear,
                           const std::optional<Vector3>& angular);
  // Moves a kinematic body to `target` evenly over `ticks` steps (at least 1),
  // and stops it there. FAILED_PRECONDITION for another type of body. An
  // attached body's target is in its parent's frame.
  absl::Status SetKinematicTarget(BodyId id, const Pose& target, int ticks = 1);
  // At a point in the world, or at the centre of mass. Impulses move only
  // dynamic bodies and characters.
  absl::Status ApplyImpulse(BodyId id, const Vector3& impulse,
                            const std::optional<Vector3>& point = {});
  absl::Status ApplyAngularImpulse(BodyId id, const Vector3& impulse);
  absl::Status Wake(BodyId id);
  // Stops a dynamic body. The next step puts it to sleep where it is, even in
  // the air, if the same has been asked of all in its island and no edit has
  // woken them since. It does nothing to a body that may not sleep.
  absl::Status Sleep(BodyId id);
  // The bodies that Sleep has stopped and that nothing has woken since, in
  // increasing order. If a world is rebuilt without its caches, call Sleep on
  // these again, or they may fall.
  std::vector<BodyId> BodiesPutToSleep() const;
  // Returns the bodies that are not static and that it reached, nearest first.
  absl::StatusOr<std::vector<BlastHit>> ApplyBlast(const Blast& blast);

  // Forces count down on any body, but move only a dynamic one.
  absl::Status ApplyForce(BodyId id, const Force& force);
  absl::Status SetForcesState(BodyId id, const ForcesState& state);
  absl::StatusOr<ForcesState> GetForcesState(BodyId id) const;
  // As of the last step in which the body was awake.
  absl::StatusOr<Submersion> GetSubmersion(BodyId id) const;

  // These give FAILED_PRECONDITION for a body that is not a vehicle.
  absl::Status SetVehicleInput(BodyId id, const VehicleInput& input);
  absl::Status SetVehicleState(BodyId id, const VehicleState& state);
  absl::StatusOr<VehicleState> GetVehicleState(BodyId id) const;

  // Likewise for a body that is not attached.
  absl::Status SetAttachmentState(BodyId id, const AttachmentState& state);
  absl::StatusOr<AttachmentState> GetAttachmentState(BodyId id) const;
  // All that follow this body, each after its own parent. A teleport moves them
  // too.
  std::vector<BodyId> AttachedTo(BodyId id) const;

  // These give FAILED_PRECONDITION for a body that is not a character. A jump
  // that no step has seen outlasts later inputs.
  absl::Status SetCharacterInput(BodyId id, const CharacterInput& input);
  absl::Status SetCharacterState(BodyId id, const CharacterState& state);
  absl::StatusOr<CharacterState> GetCharacterState(BodyId id) const;
  // Those whose state the last step changed. One may be listed twice, or be
  // gone.
  std::span<const BodyId> changed_characters() const;
  std::span<const BodyId> changed_vehicles() const;
  std::span<const BodyId> changed_attachments() const;
  std::span<const BodyId> changed_forces() const;
  std::span<const BodyId> changed_submersions() const;

  absl::StatusOr<ColliderId> AddCollider(BodyId body,
                                         const ColliderDefinition& definition);
  absl::Status RemoveCollider(ColliderId id);
  // Replaces the collider `definition.id`. Touches that still hold go on.
  absl::Status UpdateCollider(const ColliderDefinition& definition);
  // Gives the collider the shape that Shape::Edited makes, and wakes only what
  // is near the rectangle.
  absl::Status EditHeightField(ColliderId id, const HeightFieldEdit& edit);

  absl::StatusOr<JointId> AddJoint(const JointDefinition& definition);
  absl::Status RemoveJoint(JointId id);
  // Replaces the joint `definition.id`.
  absl::Status UpdateJoint(const JointDefinition& definition);

  absl::Status AddConstraint(std::shared_ptr<Constraint> constraint);
  absl::Status RemoveConstraint(const Constraint& constraint);

  bool Contains(BodyId id) const;
  bool Contains(ColliderId id) const;
  bool Contains(JointId id) const;
  int body_count() const;
  int awake_body_count() const;
  int collider_count() const;
  int joint_count() const;
  // In increasing order.
  std::vector<BodyId> BodyIds() const;
  std::vector<JointId> JointIds() const;

  // The body as it is now, with every id filled in.
  absl::StatusOr<BodyDefinition> GetBody(BodyId id) const;
  absl::StatusOr<BodyProperties> GetProperties(BodyId id) const;
  // The same with no copy, until the next edit or step. Null if there is no
  // such body.
  const BodyProperties* FindProperties(BodyId id) const;
  absl::StatusOr<BodyState> GetState(BodyId id) const;
  absl::StatusOr<MassProperties> GetMass(BodyId id) const;
  std::optional<KinematicTarget> FindKinematicTarget(BodyId id) const;
  absl::StatusOr<std::vector<JointId>> GetJointsOf(BodyId id) const;
  absl::StatusOr<ColliderDefinition> GetCollider(ColliderId id) const;
  absl::StatusOr<BodyId> GetBodyOf(ColliderId id) const;
  absl::StatusOr<JointDefinition> GetJoint(JointId id) const;
  absl::StatusOr<JointLoad> GetJointLoad(JointId id) const;
  absl::StatusOr<JointState> GetJointState(JointId id) const;

  // The pairs that have started and not ended, in order of their ids.
  std::vector<Touch> Touches() const;
  // The same, cheaper, and in no set order.
  std::vector<ColliderPair> TouchingPairs() const;
  // At a past tick, only the pairs are filled in.
  absl::StatusOr<std::vector<Touch>> TouchesOf(
      BodyId id, std::optional<double> at_tick = {}) const;

  // Queries see every edit at once. With `at_tick` they see the world as that
  // step left it, or part of the way to the next; OUT_OF_RANGE outside the
  // history.
  absl::StatusOr<std::vector<QueryHit>> Query(
      const RayCast& query, std::optional<double> at_tick = {}) const;
  absl::StatusOr<std::vector<QueryHit>> Query(
      const ShapeCast& query, std::optional<double> at_tick = {}) const;
  absl::StatusOr<std::vector<QueryHit>> Query(
      const Overlap& query, std::optional<double> at_tick = {}) const;
  absl::StatusOr<std::vector<QueryHit>> Query(
      const ClosestPoint& query, std::optional<double> at_tick = {}) const;

  // Visits each collider whose bounding box is within `distance` of a box along
  // the world's axes, disabled ones too, with its body and that gap.
  void ForEachBodyNear(const Vector3& center, const Vector3& half_extents,
                       double distance,
                       absl::FunctionRef<void(BodyId, double gap)> visit) const;
  // These append to `bounds`: those of a body's colliders, or none if there is
  // no such body; and at least all that reach a box, in no set order. Disabled
  // colliders count, and both give the same bits for a collider.
  void AppendBounds(BodyId id, std::vector<ColliderBounds>& bounds) const;
  void AppendBoundsNear(const Vector3& center, const Vector3& half_extents,
                        std::vector<ColliderBounds>& bounds) const;

 private:
  explicit World(std::unique_ptr<internal::Simulation> simulation);

  std::unique_ptr<internal::Simulation> simulation_;
};

}  // namespace physd

#endif  // PHYSD_WORLD_H_
