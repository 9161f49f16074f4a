// The only unit that includes CLI11, which is slow to compile.
#include "clients/physctl/cli/command_line.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/unicode.h"

namespace physd::physctl {
namespace {

constexpr double kLargestNumber = 1e9;

// Shows a flag as --every=K, and a command with its words.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(26); }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    const Command* command = FindCommand(app->get_name());
    const std::string words =
        command != nullptr ? command->words : "COMMAND [ARGUMENTS]";
    return absl::StrCat("Usage: ", name, " ", words, words.empty() ? "" : " ",
                        "[FLAGS]\n");
  }

  // The line of usage has them.
  std::string make_positionals(const CLI::App* /*app*/) const override {
    return "";
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_expected_min() == 0 ? "" : "=" + option->get_type_name();
  }

  std::string make_subcommand(const CLI::App* app) const override {
    const Command& command = *FindCommand(app->get_name());
    std::string start = absl::StrCat("  ", command.name, " ", command.words);
    start.resize(std::max(start.size() + 1, get_column_width()), ' ');
    return absl::StrCat(start, command.summary, "\n");
  }
};

// Returns what is wrong with the text that `placeholder` stands for, or
// nothing. A name goes into a request, which cannot be parsed unless it is
// UTF-8.
std::string CheckText(std::string_view placeholder, std::string_view text) {
  constexpr std::string_view kSent[] = {"NAME",  "NEW",   "SAVE",
                                        "OWNER", "LABEL", "KEY=VALUE"};
  if (std::ranges::count(kSent, placeholder) == 0) return "";
  while (!text.empty()) {
    const std::optional<Utf8Character> first = DecodeFirstCharacter(text);
    if (!first) return "is not UTF-8";
    text.remove_prefix(first->bytes);
  }
  return "";
}

// Likewise for a flag's value.
std::string CheckValue(const Flag& flag, const std::string& value) {
  uint64_t count = 0;
  double number = 0;
  const bool is_number = absl::SimpleAtod(value, &number);
  switch (flag.kind) {
    case Flag::kSwitch:
      // That is what CLI11 gives a switch that has no value.
      return value == "true" ? "" : "takes no value";
    case Flag::kText:
    case Flag::kRepeated:
      return CheckText(flag.value, value);
    case Flag::kSeconds:
      number = ParseSeconds(value).value_or(0);
      if (number > 0 && number <= kLargestNumber) return "";
      return "must be a time above 0, such as 2.5, 30s or 5m";
    case Flag::kCount:
      if (!absl::SimpleAtoi(value, &count) || count == 0)
        return "must be a whole number above 0";
      break;
    case Flag::kNumber:
      if (!is_number || !(number >= 0 && number <= kLargestNumber))
        return "must be a number, at least 0";
  }
  if (flag.most == 0 || number <= flag.most) return "";
  return absl::StrCat("may be at most ", flag.most);
}

// CLI11 takes the word after `--token=` for its value, where a script whose
// variable is empty means an empty value. It also wants the words last first.
std::vector<std::string> InParsersForm(const std::vector<std::string>& words) {
  std::vector<std::string> result;
  bool flags_ended = false;
  for (const std::string& word : words) {
    flags_ended |= word == "--";
    const Flag* flag =
        !flags_ended && word.starts_with("--") && word.ends_with('=')
            ? FindFlag(word.substr(2, word.size() - 3))
            : nullptr;
    result.push_back(word);
    if (flag != nullptr && flag->kind != Flag::kSwitch) result.emplace_back();
  }
  std::ranges::reverse(result);
  return result;
}

class Parser {
 public:
  explicit Parser(bool requires_words) : requires_words_(requires_words) {
    app_.formatter(std::make_shared<HelpFormatter>());
    app_.option_defaults()->group("Flags")->take_last();
    // CheckExtras says what is wrong with them.
    app_.allow_extras();
    app_.require_subcommand(0, 1);
    app_.footer("`physctl COMMAND --help` tells more.");
    AddFlags(nullptr, app_);
    for (const Command& command : AllCommands()) AddCommand(command);
  }

  absl::StatusOr<CommandLine> Parse(const std::vector<std::string>& words) {
    absl::Status status;
    try {
      app_.parse(InParsersForm(words));
    } catch (const CLI::CallForHelp&) {
      return CommandLine{.answer = app_.help()};
    } catch (const CLI::CallForVersion& version) {
      return CommandLine{.answer = absl::StrCat(version.what(), "\n")};
    } catch (const CLI::RequiredError&) {
      status = Misuse(Usage());
    } catch (const CLI::ArgumentMismatch&) {
      return Misuse(words.back() + " needs a value");
    } catch (const CLI::ParseError& error) {
      return Misuse(error.what());
    }
    const std::vector<std::string> before = app_.remaining();
    if (!before.empty() && before.front() == "help")
      return CommandLine{.answer = app_.help()};
    if (absl::Status extras = CheckExtras(); !extras.ok()) return extras;
    if (!status.ok()) return status;
    return CommandLine{Chosen(), arguments_};
  }

  std::string Help() const { return app_.help(); }

 private:
  void AddCommand(const Command& command) {
    CLI::App& app = *app_.add_subcommand(command.name, command.summary);
    app.group("Commands")->footer(command.details);
    for (const std::string& word : SplitWords(command.words))
      AddWord(word, app);
    AddFlags(&command, app);
    const std::vector<std::string> flags = SplitWords(command.exclusive_flags);
    for (const std::string& one : flags) {
      for (const std::string& other : flags) {
        if (one == other) continue;
        CLI::Option* option = app.get_option("--" + one);
        option->excludes(app.get_option("--" + other));
        if (CLI::Option* before = app_.get_option_no_throw("--" + other))
          option->excludes(before);
      }
    }
  }

  void AddWord(const std::string& pattern, CLI::App& app) {
    std::string name = pattern;
    std::erase_if(name, [](char c) { return c < 'A' || c > 'Z'; });
    const CLI::callback_t take = [this](const CLI::results_t& given) {
      std::vector<std::string>& words = arguments_.words;
      words.insert(words.end(), given.begin(), given.end());
      return true;
    };
    CLI::Option* option = app.add_option(name, take);
    option->check(
        [name](const std::string& text) { return CheckText(name, text); });
    option->required(requires_words_ && !pattern.starts_with('['));
    if (pattern.ends_with("..."))
      option->expected(1, -1)->allow_extra_args()->take_all();
  }

  void AddFlags(const Command* command, CLI::App& app) {
    for (const Flag& flag : FlagsOf(command)) {
      const std::string name = absl::StrCat("--", flag.name);
      const CLI::callback_t take = [this, flag](const CLI::results_t& given) {
        arguments_.flags[flag.name] = given.back();
        if (flag.kind == Flag::kRepeated) arguments_.lists[flag.name] = given;
        return true;
      };
      CLI::Option* option =
          flag.kind == Flag::kSwitch
              ? app.add_flag_callback(
                    name, [take] { take({""}); }, flag.help)
              : app.add_option(name, take, flag.help)->type_name(flag.value);
      if (flag.kind == Flag::kRepeated) option->take_all();
      option->check(
          [flag](const std::string& value) { return CheckValue(flag, value); });
    }
    app.set_help_flag("-h,--help", "show this help");
    app.set_version_flag("--version", "physctl " PHYSD_VERSION,
                         "show physctl's version");
  }

  // Only after a leading `--` can there be more than one.
  std::vector<const CLI::App*> ParsedCommands() const {
    return app_.get_subcommands(
        [](const CLI::App* app) { return app->parsed(); });
  }

  const Command* Chosen() const {
    const std::vector<const CLI::App*> parsed = ParsedCommands();
    return parsed.empty() ? nullptr : FindCommand(parsed.front()->get_name());
  }

  std::string Usage() const {
    return absl::StrCat("usage: physctl ", Chosen()->name, " ",
                        Chosen()->words);
  }

  absl::Status CheckExtras() const {
    if (ParsedCommands().size() > 1) return Misuse("give only one command");
    std::vector<std::string> extras = app_.remaining(/*recurse=*/true);
    std::erase(extras, "--");
    if (extras.empty()) return absl::OkStatus();
    const std::string& word = extras.front();
    const bool comes_first = app_.remaining_size() > 0;
    if (word.size() < 2 || !word.starts_with('-'))
      return Misuse(Chosen() == nullptr ? "unknown command " + word : Usage());
    const std::string flag = word.substr(0, word.find('='));
    if (!flag.starts_with("--") || FindFlag(flag.substr(2)) == nullptr)
      return Misuse("unknown flag " + flag);
    if (comes_first) return Misuse(flag + " goes after the command's name");
    return Misuse(absl::StrCat(Chosen()->name, " does not take ", flag));
  }

  const bool requires_words_;
  CLI::App app_{"Works a running physd.", "physctl"};
  Arguments arguments_;
};

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(
    const std::vector<std::string>& words) {
  return Parser(/*requires_words=*/true).Parse(words);
}

absl::StatusOr<CommandLine> ParseUnfinishedLine(
    const std::vector<std::string>& words) {
  return Parser(/*requires_words=*/false).Parse(words);
}

std::string Overview() { return Parser(/*requires_words=*/true).Help(); }

}  // namespace physd::physctl
