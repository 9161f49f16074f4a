#ifndef PHYSD_CLIENTS_PHYSCTL_COMPLETION_H_
#define PHYSD_CLIENTS_PHYSCTL_COMPLETION_H_

#include <span>

namespace physd::physctl {

// The scripts of `physctl completion` run `physctl __complete WORD...`, with
// the words up to the cursor.
inline constexpr char kCompleteCommand[] = "__complete";

// `words` start with that command. Prints what the last may become: a line
// each, with a tab before any description. Returns false if the shell should
// offer files instead.
bool PrintCompletions(std::span<char*> words);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_COMPLETION_H_
