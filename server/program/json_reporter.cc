#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "server/base/printable.h"
#include "server/formats/json/json_writer.h"
#include "server/program/reporter.h"

namespace physd::program {
namespace {

class JsonReporter final : public Reporter {
 public:
  void Begin(uint64_t tick) override {
    absl::StrAppend(&text_, R"({"tick":")", tick, "\"");
  }

  void Add(const v1::Event& event) override { AddTo("events", event); }
  void Add(const v1::BodyState& body) override { AddTo("bodies", body); }

  void End(const v1::StepReport& summary) override {
    CloseList();
    v1::StepReport rest = summary;
    rest.clear_tick();
    text_ += ',';
    server::AppendJsonFields(rest, text_);
    text_ += '}';
    Print();
    std::putchar('\n');
  }

 private:
  // About what a pipe holds.
  static constexpr size_t kMostHeldBytes = size_t{56} << 10;

  void AddTo(const char* list, const google::protobuf::Message& item) {
    if (open_list_ == list) {
      text_ += ',';
    } else {
      CloseList();
      absl::StrAppend(&text_, ",\"", list, "\":[");
      open_list_ = list;
    }
    server::AppendJson(item, text_);
    if (text_.size() > kMostHeldBytes) Print();
  }

  void CloseList() {
    if (!open_list_.empty()) text_ += ']';
    open_list_ = {};
  }

  void Print() {
    std::fputs(server::Printable(text_).c_str(), stdout);
    text_.clear();
  }

  std::string text_;
  std::string_view open_list_;
};

}  // namespace

std::unique_ptr<Reporter> MakeJsonReporter() {
  return std::make_unique<JsonReporter>();
}

}  // namespace physd::program
