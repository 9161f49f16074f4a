#ifndef PHYSD_TESTS_FUZZ_TARGETS_H_
#define PHYSD_TESTS_FUZZ_TARGETS_H_

#include <map>
#include <string>
#include <string_view>

namespace physd::fuzz {

// Takes any bytes, and aborts if they make physd break a promise.
using Target = void (*)(std::string_view);

// scene, gltf, commands, snapshot and grpc_web.
const std::map<std::string, Target>& Targets();

}  // namespace physd::fuzz

#endif  // PHYSD_TESTS_FUZZ_TARGETS_H_
