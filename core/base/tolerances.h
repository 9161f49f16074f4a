// The engine's fixed tolerances. Lengths and speeds are in metres, and are
// multiplied by the world's length unit where they are used.
#ifndef PHYSD_CORE_BASE_TOLERANCES_H_
#define PHYSD_CORE_BASE_TOLERANCES_H_

#include <cstddef>

namespace physd::internal {

// Defaults of the settings that follow the length unit.
inline constexpr double kDefaultPushOutSpeed = 3;
inline constexpr double kDefaultRestitutionThreshold = 0.05;
inline constexpr double kDefaultContactTolerance = 0.005;
inline constexpr double kDefaultSleepSpeed = 0.05;
inline constexpr double kDefaultStepHeight = 0.3;
inline constexpr double kDefaultSnapDistance = 0.3;
inline constexpr double kDefaultPushForce = 500;

// The gap that a character keeps, so that its casts start clear.
inline constexpr float kCharacterSkin = 0.01F;

// Contacts look at least this far ahead, for bodies pushed during a step.
inline constexpr float kLeastMargin = 0.02F;
// A push has less time in a short step, so above this rate that margin shrinks
// with the step, down to the second figure.
inline constexpr float kFullMarginRate = 120;
inline constexpr float kLeastMarginAtAnyRate = 0.003F;
// Surfaces this near have arrived: they bounce, and count as equally deep.
inline constexpr float kNearGap = 0.001F;
// While a restored touch settles, it lasts over a gap that is this much wider.
inline constexpr float kSettlingGap = 0.02F;
// A restored touch settles only if its surfaces part more slowly than this.
inline constexpr float kSettlingSpeed = 0.05F;
// A cast hits when the gap is this small, so a wider miss is never deflected.
inline constexpr float kCastGap = 0.00025F;
// A pair this near gets its contact with no cast, as one that a cast has just
// brought to rest must.
inline constexpr float kRestingGap = 2 * kCastGap;
// Two meshes rest this far apart: triangles that cross have no useful normal.
inline constexpr float kMeshSkin = 0.002F;
// Static friction holds below this sliding speed.
inline constexpr float kStickingSpeed = 0.01F;
// A hit that is faster than this bounces, however soon it would be back.
inline constexpr float kFastHitSpeed = 1;
// A hit travels through contacts of at least this restitution.
inline constexpr float kLeastChainRestitution = 0.5F;
// A manifold whose points change speed by more than this has been struck.
inline constexpr float kImpactSpeed = 2;
// A slow body stays awake while its acceleration would take it to its sleep
// speed within the first time, and is steady enough to last for the second.
inline constexpr float kSleepDriftSeconds = 10;
inline constexpr float kSteadyChangeSeconds = 0.1F;
// While that slows it, time counts at this share, so that a swing which never
// passes the sleep speed does end.
inline constexpr float kSlowingShare = 0.125F;
// The limb of a lying body may come to rest if it sways at up to this many
// sleep speeds.
inline constexpr float kLimbSwayShare = 12;
// The fastest that a rigid joint closes a gap.
inline constexpr float kJointClosingSpeed = 5;
// The same for an angle, in radians a second at any length unit.
inline constexpr float kJointClosingSpin = 10;
// The most by which the broad phase pads bounds, so they seldom need to move.
inline constexpr float kBoundsPadding = 0.05F;
// A part of a body that turns by less than this in a step, in radians, is
// forecast to move along its tangent.
inline constexpr float kTangentAngle = 0.5F;
// The broad phase takes a new origin when the scene is farther than this.
inline constexpr double kOriginRange = 4096;

// Shares of a shape's inner radius.

// A pair that slides or spins farther than this in a step is cast.
inline constexpr float kCastShare = 0.1F;
// A pair that has drifted less than this keeps its manifolds.
inline constexpr float kRecycleShare = 0.02F;
// The highest ledge that a small body slides over.
inline constexpr float kLedgeShare = 0.1F;
// A sweep lets a body sink this deep, so sliding and rolling never stop it.
inline constexpr float kSweepDepthShare = 0.25F;
// A sensor's pair that moves this far in a step is tested along its path.
inline constexpr float kCrossingShare = 0.5F;
// A new collider that overlaps another by this much gets a warning.
inline constexpr float kDeepOverlapShare = 0.5F;

// A pair that has turned less than this, in radians, keeps its manifolds.
inline constexpr float kRecycleAngle = 0.02F;
// Kept manifolds turn with a dynamic body in steps of this.
inline constexpr float kNormalUpdateAngle = 0.003F;
// A one-way collider holds contacts whose normal has this cosine with its own.
inline constexpr float kOneWayCosine = 0.5F;

// A body whose least moment of inertia is below this share of its greatest is a
// needle. The iterative solver's joints would whirl one about its axis, so it
// is solved directly or, if `max_effort` forbids that, with the moment raised.
inline constexpr float kLeastInertiaShare = 0.002F;

// A body that turns farther than this in a step has the energy of its spin
// checked, and a gain of more than this share, which is not rounding, is
// removed.
inline constexpr float kStaleInertiaAngle = 0.1F;
inline constexpr float kStaleInertiaGain = 0.01F;

// The guard against passing through keeps a ball of this share of a collider's
// inner radius out of the level. Contacts alone keep it out unless they fail.
inline constexpr float kGuardShare = 0.25F;
// A ball is not cast if the level comes no farther into its collider than the
// first share, and it travels no farther than the second. With kGuardShare,
// these leave a twentieth of the inner radius to spare.
inline constexpr float kGuardIntrusionShare = 0.3F;
inline constexpr float kGuardTravelShare = 0.4F;
// The guard follows a turning path by chords of at most this angle, which stay
// within 1% of the radius.
inline constexpr float kGuardChordAngle = 0.25F;

// A body that the guard holds back leaves this share of a joint's size as a
// gap, and drags no body of more than this many times its mass.
inline constexpr float kDraggedGapShare = 0.04F;
inline constexpr float kMostDraggedMassRatio = 50;

// The guard does not move a body along a normal of which its axis locks leave
// less than this, squared: it would have to move it a hundred times as far.
inline constexpr float kNearlyLocked = 1e-4F;

// Contact patches.

// A pair keeps at most this many patches, each of which takes a colour.
inline constexpr int kMostPatches = 8;
// Patches whose normals have this cosine, that of 1.8 degrees, become one.
inline constexpr float kMergeCosine = 0.9995F;
// When there are too many patches, so do those within 8 degrees.
inline constexpr float kForcedMergeCosine = 0.99F;
// Points nearer to each other than this share of the smaller inner radius count
// as one.
inline constexpr float kPointSpacingShare = 0.02F;
// The damping of the plane that is fitted to a patch, as a share of its spread.
inline constexpr float kFitDamping = 1e-4F;
// Points are let this far past a side, as a share of the smaller inner radius,
// so that flush edges do not flicker between corners and crossings.
inline constexpr float kSideSlackShare = 1e-3F;
// Segments at a smaller angle than this lie side by side, and get two points.
inline constexpr float kParallelSine = 0.05F;
// A face that is steeper to the normal than this cosine gives useless gaps.
inline constexpr float kLeastClipCosine = 0.2F;
// Features whose squareness to the normal differs by less than this are tied,
// and a's is the reference, so that a resting pair keeps its points' ids.
inline constexpr float kSquarenessTie = 1e-3F;
// Impulses carry over between manifolds whose normals have this cosine.
inline constexpr float kWarmStartCosine = 0.9F;
// The skin of a mesh is at most this share of the smaller inner radius.
inline constexpr float kMeshSkinShare = 0.05F;
// Shares of the least margin. Recycled manifolds may drift by the first, and
// move by the second with the coming step, which leaves room for a push.
inline constexpr float kRecycleDriftShare = 0.25F;
inline constexpr float kRecycleReachShare = 0.75F;
// A near pair is measured again once it may come this near.
inline constexpr float kNearPairGapShare = 0.5F;
// A triangle that is beyond the margin gets a contact only if the step is
// predicted to bring it this near.
inline constexpr float kLookAheadShare = 0.25F;

// A round support whose radius is this many times a flat body's reach has a
// flat spot, out to where it has fallen away by the second figure, or by the
// third as a share of a step's fall.
inline constexpr float kFlatSpotRadiusRatio = 3;
inline constexpr float kFlatSpotDepth = 1e-4F;
inline constexpr float kFlatSpotFallShare = 0.15F;
// The point of contact is followed if it rolls less than this share of that
// reach in a step.
inline constexpr float kMostLeadShare = 0.7F;

// A cylinder's cap lies flat below this squared sine of its tilt.
inline constexpr float kFlatCapSineSquared = 1e-5F;
// A cylinder whose axis turns less than this in a step is at rest on its cap.
inline constexpr float kRestingTurn = 1e-4F;

// Ghost contacts.

// Normals with this cosine, that of 1.4 milliradians, differ only by rounding.
inline constexpr float kSameCosine = 0.999999F;
// A normal this near to a triangle's own, in radians, is taken to be that.
inline constexpr float kFaceSnapAngle = 2e-3F;
// The normal at an edge is square to it, to within this sine.
inline constexpr float kEdgeLean = 0.01F;
// A point whose barycentric weight of a corner is below this is on the far
// edge.
inline constexpr float kLeastCornerWeight = 1e-4F;
// A neighbouring triangle that rises above a plane at this slope hides the
// edge.
inline constexpr float kHidingSlope = 1e-3F;
// A mesh is smooth where its normals differ by less than this, in radians. That
// is the angle within which patches merge, so its edges need none of their own.
inline constexpr float kSmoothAngle = 0.032F;
// Smooth ground is not cast against by a body that turns less in a step.
inline constexpr float kSmoothTurn = 0.25F;
// Triangles are collided in bulk where their normals differ by less than this.
inline constexpr float kBulkAngle = 0.6F;
// Up to this turn in a step, two chords follow a vertex to 3% of its arm.
inline constexpr float kBulkTurn = 1;
// Normals this close differ by rounding, so the edges there bear no load.
inline constexpr float kFlatAngle = 2e-5F;
// Faces that meet at more than this cosine are parts of one slope.
inline constexpr float kGentleCosine = 0.7F;
// Faces of separate dynamic bodies are flush within this cosine, of 2.6
// degrees.
inline constexpr float kFlushCosine = 0.999F;
inline constexpr float kFlushSine = 0.045F;

// Searches. Lengths are shares of the smaller inner radius.

// GJK and EPA stop at this error, which is about a hundred roundings.
inline constexpr float kGjkShare = 1e-5F;
// Nearer than this many such errors, the direction between the nearest points
// is mostly rounding, and the cores count as overlapping.
inline constexpr float kGjkOverlapErrors = 100;
// The same for the closed forms, as a share of the radii.
inline constexpr float kLeastCoreGapShare = 1e-4F;
// A shallow overlap is measured after lifting one shape this far clear.
inline constexpr float kLiftShare = 0.01F;
// An overlap is shallow down to this depth.
inline constexpr float kShallowShare = 0.25F;
// In the separating axis test, an axis must beat an earlier one by this, so
// that resting boxes keep one normal.
inline constexpr float kSatTieShare = 1e-3F;
// Edges whose squared sine is below this are parallel, and give no axis.
inline constexpr float kSatParallelSineSquared = 1e-4F;
// What a few operations on floats can lose, as a share of their size.
inline constexpr float kRoundingShare = 4e-7F;

// The contact solver.

// The most by which a lever is led, in radians.
inline constexpr float kMostLeadAngle = 0.03F;
// The most that a top's tip is followed in a step, as a share of its arm.
inline constexpr float kMostTipShift = 0.2F;
// A manifold has been struck if its load changes by more than this share. It
// then gets more rounds, until they change it by the second share of that.
inline constexpr float kImpactLoadShare = 0.25F;
inline constexpr float kImpactResidualShare = 0.002F;

// The direct solver.

// It leaves a speed alone that is wrong by less than this.
inline constexpr float kRigidSpeedTolerance = 2e-4F;
// It closes a joint at up to this speed, and this many radians a second, as a
// part of the bodies' motion. Faster closing would leave energy behind.
inline constexpr float kGentleClosingSpeed = 0.01F;
inline constexpr float kGentleClosingSpin = 0.03F;
// It corrects positions once a constraint is out by this many radians, or by
// this share of its arms plus the second figure.
inline constexpr float kCorrectionShare = 0.003F;
inline constexpr float kRigidSlop = 2e-5F;

// Extra effort. A strain is a share of a body's size: see state/strain.h.

// The strain that a column is kept below. Its errors add up, and show.
inline constexpr float kStrainTolerance = 0.007F;
// The same for joints that hang from the ground, as in a chain, where a swing
// can treble the load at any moment, and for those that do not, as in a
// ragdoll, or that partly lie on it or on a heap.
inline constexpr float kHangingTolerance = 0.003F;
inline constexpr float kLooseJointTolerance = 0.02F;
// Bodies that lie about in a pile hide theirs. These hold for the pile's mean
// strain, and for its worst.
inline constexpr float kPileMeanTolerance = 0.015F;
inline constexpr float kPileWorstTolerance = 0.08F;
// The same for a heap, which is a large pile or net. Of single constraints,
// only its joints are watched.
inline constexpr float kHeapMeanTolerance = 0.04F;
inline constexpr float kHeapJointTolerance = 0.25F;
// The strain that a hit may cause for a moment, anywhere else and in a heap.
inline constexpr float kHitTolerance = 0.06F;
inline constexpr float kHeapHitTolerance = 0.2F;
// These are for shared_hits.h. A slower hit than this does no harm.
inline constexpr float kSharedHitSpeed = 0.3F;
// Hits come at once if they arrive within this distance of each other.
inline constexpr float kSharedHitGap = 0.002F;
// One flat hit alone moves nothing aside by over a few millimetres below this.
inline constexpr float kFlatHitSpeed = 0.9F;
// A hit is not flat if spin moves any point faster than this share of its
// speed.
inline constexpr float kFlatHitSpinShare = 0.02F;
// A stack that is more bodies high than this buckles before it is squashed by
// the tolerance.
inline constexpr float kBucklingHeight = 8;
// Extra effort goes on until the need for it has fallen by this factor.
inline constexpr float kEffortHysteresis = 1.5F;
// A joint's strain is smoothed over this time, and counts as no more than the
// second figure, so that it is soon forgotten.
inline constexpr float kStrainSmoothingSeconds = 0.15F;
inline constexpr float kMostJointStrain = 4;
// The sag of the ground counts this much: it shows in nothing but the height.
inline constexpr float kGroundStrainShare = 0.2F;
// The strains that a radian of error counts as. A weld's error is magnified by
// all that it carries, and a hinge's or a limit's is hard to see.
inline constexpr float kWeldStrainPerRadian = 2;
inline constexpr float kHingeStrainPerRadian = 0.3F;
// A pair is at rest if it is slower than this, plus what it falls in two steps.
inline constexpr float kRestingSpeed = 0.1F;
// The most that a gyroscopic body on the ground may turn in a substep, in
// radians.
inline constexpr float kMostGyroscopicTurn = 0.5F;
// Masses that differ by this factor are uneven.
inline constexpr float kUnevenMassRatio = 1.5F;
// At this ratio, the mere weight of the heavier can crush the lighter.
inline constexpr float kCrushingMassRatio = 8;
// A joint with this strain was made or moved far from where it is met.
inline constexpr float kMisplacedStrain = 0.25F;
// A link is a tether if its share of a neighbour's mass is this many times its
// own.
inline constexpr float kTetherMassRatio = 40;
// A jointed body that is hit opens its joints by this share of what its change
// of speed moves it in a substep.
inline constexpr float kStruckGapShare = 0.3F;

// Characters.

// In the air, a character moves in the frame of the nearest solid within this
// distance, if that adds no more than this to its relative speed.
inline constexpr float kFrameDistance = 1;
inline constexpr float kFrameSpeedRange = 10;

// The acceleration, about twice gravity, that the lightest dynamic ground
// gives.
inline constexpr float kCharacterGrip = 20;

// A character lists no more than this of what it has met.
inline constexpr size_t kMostCharacterContacts = 32;

// A body that is at least this share of a character's mass shares its momentum
// with it before the step. A lighter one bounces off as from a wall.
inline constexpr float kShovingMassShare = 0.25F;

// The shares of a character that are under water when it begins to swim, when
// it stops, and when it floats at rest, with its head out.
inline constexpr float kSwimmingShare = 0.6F;
inline constexpr float kWadingShare = 0.5F;
inline constexpr float kFloatingShare = 0.7F;
// Water takes this share of a swimmer's momentum per second, and lifts it at no
// more than this speed. One that rises twice as fast is leaping out.
inline constexpr float kSwimmingDrag = 5;
inline constexpr float kFloatingSpeed = 1;

// The rest are shares of the skin.

// A moving solid pushes once it is this near, and keeps the second distance.
// Neither reaches the seams of a floor that moves.
inline constexpr float kPushTriggerShare = 0.55F;
inline constexpr float kPushGapShare = 0.6F;
// A move is stopped only if it would come this near.
inline constexpr float kBlockingShare = 0.5F;
// A character that is this near to something is moved out to the whole skin.
inline constexpr float kSeparationShare = 0.25F;
// Ground is found at this distance.
inline constexpr float kGroundReachShare = 1.1F;
// A character's casts stop within this.
inline constexpr float kCharacterCastShare = 0.02F;

// Coordinates and speeds beyond these, in the world's units, are refused.
inline constexpr double kLargestCoordinate = 1e9;
inline constexpr double kLargestSpeed = 1e7;
inline constexpr double kLargestForce = 1e15;
inline constexpr double kLargestFriction = 1e6;
// Within a step, a speed or spin beyond this has overflowed. Below it, its
// product with any mass or lever is still a float.
inline constexpr float kOverflowSpeed = 1e12F;

// Anything less is stored as zero. The square of each is still a normal float.
inline constexpr float kLeastSpeed = 1e-12F;
inline constexpr float kLeastImpulse = 1e-18F;
inline constexpr float kLeastStrain = 1e-18F;

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_TOLERANCES_H_
