#ifndef PHYSD_TESTS_FUZZ_MUTATOR_H_
#define PHYSD_TESTS_FUZZ_MUTATOR_H_

#include <random>

#include "google/protobuf/message.h"

namespace physd::fuzz {

// Changes one field at any depth, mostly to a value that could be meant and
// sometimes to an extreme one. Flipping bytes seldom makes a valid command.
void Mutate(google::protobuf::Message& message, std::mt19937& random);

}  // namespace physd::fuzz

#endif  // PHYSD_TESTS_FUZZ_MUTATOR_H_
