#ifndef PHYSD_SERVER_FORMATS_GLTF_BUDGET_H_
#define PHYSD_SERVER_FORMATS_GLTF_BUDGET_H_

#include <cstdint>
#include <functional>
#include <string>

#include "server/base/limits.h"

namespace physd::gltf {

// What an import may spend. A small file can describe a huge scene.
struct Budget {
  bool Holds(uint64_t bytes) const {
    return static_cast<int64_t>(bytes >> 20) < decoded_mib;
  }
  // `what` is as in "its JSON passes".
  absl::Status PastDecodedSize(const std::string& what) const {
    return server::PastLimit(what + " the limit of " +
                                 std::to_string(decoded_mib) +
                                 " MiB once decoded",
                             "decoded-mib");
  }

  int64_t decoded_mib = server::Limits().decoded_mib;
  int64_t nesting = server::Limits().nesting;
  std::function<bool()> cancelled = [] { return false; };
};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_BUDGET_H_
