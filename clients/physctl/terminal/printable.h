// Escapes what could drive a terminal, or disguise the text around it: control
// characters, direction marks, line separators and bytes that are not UTF-8.
#ifndef PHYSD_CLIENTS_PHYSCTL_TERMINAL_PRINTABLE_H_
#define PHYSD_CLIENTS_PHYSCTL_TERMINAL_PRINTABLE_H_

#include <string>
#include <string_view>

namespace physd::physctl {

// Writes them as in C: \n, \x1b, \u202e. Doing so twice changes nothing more.
std::string Printable(std::string_view text);
// The same JSON value, with those characters as escapes. Line breaks stay,
// since in JSON a raw one cannot be inside a string.
std::string PrintableJson(std::string_view json);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_TERMINAL_PRINTABLE_H_
