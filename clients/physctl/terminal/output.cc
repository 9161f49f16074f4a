#include "clients/physctl/terminal/output.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "clients/physctl/terminal/printable.h"
#include "google/protobuf/util/json_util.h"

namespace physd::physctl {
namespace {

std::string ToJson(const google::protobuf::Message& message, bool indented) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.add_whitespace = indented;
  std::string json;
  // It fails only on an Any or a malformed FieldMask, which no response has.
  google::protobuf::util::MessageToJsonString(message, &json, options);
  absl::StripTrailingAsciiWhitespace(&json);
  return json;
}

}  // namespace

void PrintLine(const std::string& line) {
  std::cout << Printable(line) << '\n';
}

void PrintFields(const Row& fields) {
  const auto append = [](std::string* line, const std::string& field) {
    *line += Printable(field);
  };
  std::cout << absl::StrJoin(fields, "\t", append) << '\n';
}

void PrintJsonText(const std::string& json) {
  std::cout << PrintableJson(json) << '\n';
}

void PrintJson(const google::protobuf::Message& message) {
  PrintJsonText(ToJson(message, /*indented=*/false));
}

void PrintIndentedJson(const google::protobuf::Message& message) {
  PrintJsonText(ToJson(message, /*indented=*/true));
}

void PrintTable(std::vector<Row> rows) {
  const auto width = [](const std::string& text) -> size_t {  // Of UTF-8.
    return std::ranges::count_if(text,
                                 [](char c) { return (c & 0xC0) != 0x80; });
  };
  std::vector<size_t> widths;
  for (Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);  // Before it is measured.
      widths[i] = std::max(widths[i], width(row[i]));
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] + 2 - width(row[i]), ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    PrintLine(line);
  }
}

void Notify(const std::string& message) {
  std::cerr << "physctl: " + Printable(message) + '\n';
}

void Warn(const std::string& message) { Notify("warning: " + message); }

}  // namespace physd::physctl
