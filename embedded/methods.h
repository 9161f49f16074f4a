#ifndef PHYSD_EMBEDDED_METHODS_H_
#define PHYSD_EMBEDDED_METHODS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "embedded/engine.h"

namespace physd::embedded {

// Parses the request, calls the method of that name, and serialises its
// response.
absl::Status CallMethod(Engine& engine, std::string_view method,
                        std::string_view request, std::string& response);

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_METHODS_H_
