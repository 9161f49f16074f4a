// The commands of `physd`. Each takes the arguments from its own name on, and
// returns the status to exit with.
#ifndef PHYSD_SERVER_PROGRAM_COMMANDS_H_
#define PHYSD_SERVER_PROGRAM_COMMANDS_H_

#include <span>

namespace physd::program {

int Serve(std::span<char*> arguments);
int Simulate(std::span<char*> arguments);

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_COMMANDS_H_
