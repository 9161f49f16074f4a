#ifndef PHYSD_SERVER_FORMATS_GLTF_JSON_ERRORS_H_
#define PHYSD_SERVER_FORMATS_GLTF_JSON_ERRORS_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace physd::gltf {

// Turns nlohmann-json's message `what` into one for users, which is valid UTF-8
// whatever `text` holds. The parser stopped after `bytes_read` of it.
std::string DescribeJsonError(std::string_view what, std::string_view text,
                              size_t bytes_read);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_JSON_ERRORS_H_
