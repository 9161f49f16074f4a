#include "server/program/logs.h"

#include <string>

#include "absl/strings/escaping.h"
#include "google/protobuf/stubs/logging.h"
#include "grpc/support/log.h"
#include "nlohmann/json.hpp"
#include "spdlog/pattern_formatter.h"
#include "spdlog/sinks/stdout_color_sinks.h"
#include "spdlog/spdlog.h"

namespace physd::program {

namespace {

// As a JSON string, which has no control characters.
class EscapedMessage final : public spdlog::custom_flag_formatter {
 public:
  explicit EscapedMessage(bool as_json) : as_json_(as_json) {}

  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    const std::string text(entry.payload.begin(), entry.payload.end());
    if (as_json_)
      return line.append(nlohmann::json(text).dump(
          -1, ' ', false, nlohmann::json::error_handler_t::replace));
    for (const char c : text)
      line.append(absl::ascii_iscntrl(c) ? absl::CHexEscape({&c, 1})
                                         : std::string(1, c));
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>(as_json_);
  }

 private:
  bool as_json_;
};

// The libraries may log while the process exits.
spdlog::logger* library_log = nullptr;

}  // namespace

std::shared_ptr<spdlog::logger> StartLog(bool as_json) {
  static const auto* const kLog =
      new std::shared_ptr(std::make_shared<spdlog::logger>(
          "physd", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()));
  auto formatter = std::make_unique<spdlog::pattern_formatter>(
      spdlog::pattern_time_type::utc);
  formatter->add_flag<EscapedMessage>('*', as_json)
      .set_pattern(
          as_json
              ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})"
              : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %*");
  library_log = kLog->get();
  library_log->set_formatter(std::move(formatter));
  gpr_set_log_function([](gpr_log_func_args* entry) {
    library_log->warn("gRPC: {}", entry->message);
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel /*level*/,
                                     const char* /*file*/, int /*line*/,
                                     const std::string& message) {
    library_log->warn("Protobuf: {}", message);
  });
  return *kLog;
}

}  // namespace physd::program
