#ifndef PHYSD_SERVER_FORMATS_GLTF_BUDGET_H_
#define PHYSD_SERVER_FORMATS_GLTF_BUDGET_H_

#include <cstdint>
#include <functional>
#include <string>

namespace physd::gltf {

// What an import may spend. A small file can describe a huge scene.
struct Budget {
  static constexpr int64_t kDefaultDecodedMib = 2048;
  static constexpr int64_t kDefaultNesting = 256;

  bool Holds(uint64_t bytes) const {
    return static_cast<int64_t>(bytes >> 20) < decoded_mib;
  }
  std::string Describe() const {
    return "the limit of " + std::to_string(decoded_mib) +
           " MiB once decoded (--max-decoded-mib)";
  }

  int64_t decoded_mib = kDefaultDecodedMib;
  int64_t nesting = kDefaultNesting;
  std::function<bool()> cancelled = [] { return false; };
};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_BUDGET_H_
