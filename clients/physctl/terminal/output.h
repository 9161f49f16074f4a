// Results go to standard output, and warnings to standard error. All that is
// printed here is escaped as printable.h says, so callers pass users' text as
// it is.
#ifndef PHYSD_CLIENTS_PHYSCTL_TERMINAL_OUTPUT_H_
#define PHYSD_CLIENTS_PHYSCTL_TERMINAL_OUTPUT_H_

#include <string>
#include <vector>

#include "google/protobuf/message.h"

namespace physd::physctl {

using Row = std::vector<std::string>;

// A line break within it is escaped too.
void PrintLine(const std::string& line);
// One line with a tab between the fields, for a program to read.
void PrintFields(const Row& fields);
void PrintJsonText(const std::string& json);
// One line, with the fields spelled as in the proto files.
void PrintJson(const google::protobuf::Message& message);
void PrintIndentedJson(const google::protobuf::Message& message);
// Lines up the columns.
void PrintTable(std::vector<Row> rows);
// These two go to standard error, after the program's name.
void Notify(const std::string& message);
void Warn(const std::string& message);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_TERMINAL_OUTPUT_H_
