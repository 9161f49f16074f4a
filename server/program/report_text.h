// `simulate` for people to read.
#ifndef PHYSD_SERVER_PROGRAM_REPORT_TEXT_H_
#define PHYSD_SERVER_PROGRAM_REPORT_TEXT_H_

#include "physd/v1/world.pb.h"

namespace physd::program {

void PrintReport(const v1::StepReport& report);
void PrintProfile(const v1::Profile& profile);

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_REPORT_TEXT_H_
