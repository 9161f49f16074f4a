// Ids are per kind. A caller may choose one below kFirstAssignedId, or leave it
// zero for the world to assign one from there up, which it never reuses.
#ifndef PHYSD_IDS_H_
#define PHYSD_IDS_H_

#include <cstdint>

namespace physd {

enum class BodyId : uint64_t {};
enum class ColliderId : uint64_t {};
enum class JointId : uint64_t {};

inline constexpr uint64_t kFirstAssignedId = uint64_t{1} << 31;

}  // namespace physd

#endif  // PHYSD_IDS_H_
