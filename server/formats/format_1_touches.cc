// The layout is frozen, so nothing here may follow a change in the engine.
// Numbers are little-endian and unpadded. A list is a 32-bit count and its
// items. A pool is a 32-bit number of slots, a list of the free ones, and a
// record for each of the others. The caches are, in order:
//
//   a pool of bodies, whose slot 0 is neither free nor written
//   a pool of colliders
//   the broad phase: a header, and a record for each slot of that pool
//   a list of new colliders, and two flags
//   a pool of joints, each followed by its parts
//   a pool of contacts, each followed by its manifolds
//   a tick, and a list of body ids
#include "server/formats/format_1_touches.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "server/base/errors.h"

namespace physd::server {
namespace format_1 {
namespace {

using Pairs = std::vector<std::pair<ColliderId, ColliderId>>;

// The sizes of what is passed over, in bytes.
constexpr size_t kBody = 170;
constexpr size_t kColliderAfterId = 54;
constexpr size_t kBroadPhaseHeader = 32;
constexpr size_t kBroadPhaseRecord = 49;
constexpr size_t kJointAfterId = 89;
constexpr size_t kJointPart = 20;
constexpr size_t kContactAfterTouch = 117;
constexpr size_t kManifold = 260;

// Revision 1 gave a joint a part for each motor, spring and limit, one for its
// locked linear axes, and one for its locked angular axes.
struct PartCounter {
  static size_t Of(const JointAxis& axis) {
    return (axis.motor ? 1 : 0) + (axis.spring ? 1 : 0) + (axis.limit ? 1 : 0);
  }
  static size_t Of(const std::array<bool, 3>& locked) {
    return locked[0] || locked[1] || locked[2] ? 1 : 0;
  }

  size_t operator()(const FixedJoint& /*joint*/) const { return 2; }
  // A rod is a limit.
  size_t operator()(const DistanceJoint& joint) const {
    return std::max<size_t>(Of(joint.axis), 1);
  }
  size_t operator()(const SphericalJoint& joint) const {
    return Of(joint.swing) + Of(joint.twist) + 1;
  }
  size_t operator()(const RevoluteJoint& joint) const {
    return Of(joint.axis) + 2;
  }
  size_t operator()(const PrismaticJoint& joint) const {
    return Of(joint.axis) + 2;
  }
  size_t operator()(const SixAxisJoint& joint) const {
    size_t parts = joint.radial_limits.size() + joint.cone_limits.size() +
                   Of(joint.linear_locked) + Of(joint.angular_locked);
    for (const JointAxis& axis : joint.linear) parts += Of(axis);
    for (const JointAxis& axis : joint.angular) parts += Of(axis);
    return parts;
  }
  // Format 1 had no other kinds.
  size_t operator()(const auto& /*joint*/) const { return 0; }
};

// After a failure no bytes are left, and every number reads as zero.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  size_t left() const { return rest_.size(); }

  // Returns whether all has gone well so far.
  bool Require(bool holds) {
    if (!holds) rest_ = {};
    return ok_ &= holds;
  }

  void Skip(uint64_t bytes) {
    if (Require(bytes <= rest_.size())) rest_.remove_prefix(bytes);
  }

  uint64_t Number(size_t bytes) {
    if (!Require(bytes <= rest_.size())) return 0;
    uint64_t number = 0;
    for (size_t i = 0; i < bytes; ++i)
      number |= uint64_t{static_cast<uint8_t>(rest_[i])} << (8 * i);
    rest_.remove_prefix(bytes);
    return number;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

// Reads the start of a pool, and returns which of its slots are in use.
std::vector<bool> ReadSlots(Cursor& cursor) {
  const uint64_t slots = cursor.Number(4);
  // Each slot takes at least four bytes.
  if (!cursor.Require(slots <= cursor.left() / 4)) return {};
  std::vector<bool> used(slots, true);
  for (uint64_t free = cursor.Number(4); free > 0; --free) {
    const uint64_t slot = cursor.Number(4);
    if (!cursor.Require(slot < slots && used[slot])) return {};
    used[slot] = false;
  }
  return used;
}

uint64_t CountRecords(Cursor& cursor) {
  return std::ranges::count(ReadSlots(cursor), true);
}

void SkipBodies(Cursor& cursor) {
  const uint64_t count = CountRecords(cursor);
  if (cursor.Require(count > 0)) cursor.Skip((count - 1) * kBody);
}

// By slot, with zero for a free one.
std::vector<ColliderId> ReadColliders(Cursor& cursor) {
  std::vector<ColliderId> ids;
  for (const bool used : ReadSlots(cursor)) {
    ids.push_back(ColliderId{used ? cursor.Number(8) : 0});
    if (used) cursor.Skip(kColliderAfterId);
  }
  return ids;
}

void SkipJoints(Cursor& cursor, const World& world) {
  for (uint64_t left = CountRecords(cursor); left > 0; --left) {
    const absl::StatusOr<JointDefinition> joint =
        world.GetJoint(JointId{cursor.Number(8)});
    if (!cursor.Require(joint.ok())) return;
    cursor.Skip(kJointAfterId +
                kJointPart * std::visit(PartCounter(), joint->kind));
  }
}

Pairs ReadContacts(Cursor& cursor, const std::vector<ColliderId>& colliders) {
  const auto read_collider = [&] {
    const uint64_t slot = cursor.Number(4);
    return slot < colliders.size() ? colliders[slot] : ColliderId{};
  };
  Pairs pairs;
  for (uint64_t left = CountRecords(cursor); left > 0; --left) {
    const ColliderId a = read_collider();
    const ColliderId b = read_collider();
    if (!cursor.Require(a != ColliderId{} && b != ColliderId{})) break;
    cursor.Skip(2);  // Whether it is awake, and whether it is quiet.
    const uint64_t manifolds = cursor.Number(1);
    cursor.Skip(8);  // Its places in the colliders' lists.
    const bool touching = cursor.Number(1) != 0;
    if (touching) pairs.emplace_back(std::min(a, b), std::max(a, b));
    cursor.Skip(kContactAfterTouch + kManifold * manifolds);
  }
  return pairs;
}

absl::StatusOr<Pairs> ReadTouches(std::string_view caches, const World& world) {
  Cursor cursor(caches);
  SkipBodies(cursor);
  const std::vector<ColliderId> colliders = ReadColliders(cursor);
  cursor.Skip(kBroadPhaseHeader + kBroadPhaseRecord * colliders.size());
  cursor.Skip(4 * cursor.Number(4) + 2);
  SkipJoints(cursor, world);
  Pairs pairs = ReadContacts(cursor, colliders);
  cursor.Skip(8);
  cursor.Skip(8 * cursor.Number(4));
  if (!cursor.ok() || cursor.left() > 0) {
    return InvalidField("caches", "are damaged, or are not of this world");
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace
}  // namespace format_1

absl::StatusOr<std::vector<std::pair<ColliderId, ColliderId>>>
TouchesInFormat1Caches(std::string_view caches, const World& world) {
  return format_1::ReadTouches(caches, world);
}

}  // namespace physd::server
