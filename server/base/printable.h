// Users' text on its way to a terminal, a log or a status message.
#ifndef PHYSD_SERVER_BASE_PRINTABLE_H_
#define PHYSD_SERVER_BASE_PRINTABLE_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace physd::server {

// One line of valid UTF-8 that can neither drive a terminal nor reorder the
// text around it. Control characters, direction marks and line separators are
// escaped as in JSON, so a line of JSON keeps its meaning. A byte that is not
// UTF-8 becomes \xNN. A result of over `most_bytes` is cut before a character
// or an escape, and "..." is added.
std::string Printable(std::string_view text,
                      size_t most_bytes = std::string::npos);

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_PRINTABLE_H_
