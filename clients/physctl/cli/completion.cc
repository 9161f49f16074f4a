#include "clients/physctl/cli/completion.h"

#include <iostream>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/physctl/cli/command_line.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/invocation/connection.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/terminal/format.h"

namespace physd::physctl {
namespace {

// Bash breaks COMP_WORDS at = and :, so the line is split again.
constexpr char kBashScript[] = R"script(_physctl() {
  local line=${COMP_LINE:0:COMP_POINT} words found
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  COMPREPLY=()
  if ! found=$("$1" __complete "${words[@]:1}" 2>/dev/null); then
    compopt -o default 2>/dev/null
  elif [[ $found ]]; then
    mapfile -t COMPREPLY < <(cut -f1 <<<"$found")
    [[ ${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
  fi
  return 0
}
complete -F _physctl physctl
)script";

constexpr char kZshScript[] = R"script(#compdef physctl
_physctl() {
  local found
  local -a lines plain valued
  if ! found=$($words[1] __complete "${(@)words[2,CURRENT]}" 2>/dev/null); then
    compset -P '--*='
    _files
    return
  fi
  lines=(${${(f)found}/$'\t'/:})
  valued=(${(M)lines:#--[a-z-]##=:*})
  plain=(${lines:|valued})
  _describe physctl plain -- valued -S ''
}
if [[ $funcstack[1] == _physctl ]]; then _physctl; else compdef _physctl physctl; fi
)script";

constexpr char kFishScript[] = R"script(function __physctl_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] __complete $words[2..] "$current" 2>/dev/null
end
complete -c physctl -f -a '(__physctl_complete)'
complete -c physctl -F -n 'not __physctl_complete >/dev/null'
)script";

const std::map<std::string, const char*>& Scripts() {
  static const std::map<std::string, const char*> scripts = {
      {"bash", kBashScript}, {"fish", kFishScript}, {"zsh", kZshScript}};
  return scripts;
}

// Each word, with its description.
using Candidates = std::vector<std::pair<std::string, std::string>>;

Candidates FlagCandidates(const Command* command) {
  Candidates candidates;
  for (const Flag& flag : FlagsOf(command)) {
    candidates.emplace_back(
        absl::StrCat("--", flag.name, flag.kind == Flag::kSwitch ? "" : "="),
        flag.help);
  }
  candidates.emplace_back("--help", "show the help");
  candidates.emplace_back("--version", "show physctl's version");
  return candidates;
}

Candidates WorldCandidates(const Arguments& arguments) {
  absl::StatusOr<ClientOptions> options = ReadClientOptions(arguments);
  if (!options.ok()) return {};
  options->timeout = std::chrono::seconds(1);
  Candidates candidates;
  for (const v1::World& world :
       Client(*options).ListAllWorlds().value_or(WorldListing()).worlds) {
    candidates.emplace_back(world.name(), StateOf(world));
  }
  return candidates;
}

// What the command's usage calls the next word.
std::string NextPlaceholder(const Command& command, size_t given) {
  const std::vector<std::string> words = SplitWords(command.words);
  if (given < words.size()) return words[given];
  return !words.empty() && words.back().ends_with("...") ? words.back() : "";
}

std::optional<Candidates> CandidatesFor(const CommandLine& before,
                                        const std::string& word) {
  const Command* command = before.command;
  if (word.starts_with('-')) {
    if (absl::StrContains(word, '=')) return std::nullopt;
    return FlagCandidates(command);
  }
  Candidates candidates;
  if (command == nullptr) {
    for (const Command& each : AllCommands())
      candidates.emplace_back(each.name, each.summary);
    return candidates;
  }
  const std::string next =
      NextPlaceholder(*command, before.arguments.words.size());
  if (next.starts_with("NAME") && command->run != Create)
    return WorldCandidates(before.arguments);
  if (absl::StrContains(next, "FILE") || next == "COMMANDS" ||
      next == "QUERIES") {
    return std::nullopt;
  }
  if (next == "SHELL") {
    for (const auto& [shell, script] : Scripts())
      candidates.emplace_back(shell, "");
  }
  return candidates;
}

}  // namespace

bool PrintCompletions(std::vector<std::string> words) {
  if (words.empty()) return false;
  const std::string typed = words.back();
  words.pop_back();
  // It fails if the last word is the value of the flag before it.
  const absl::StatusOr<CommandLine> before = ParseUnfinishedLine(words);
  if (!before.ok()) return false;
  const std::optional<Candidates> candidates = CandidatesFor(*before, typed);
  for (const auto& [word, description] : candidates.value_or(Candidates())) {
    if (word.starts_with(typed))
      PrintFields(description.empty() ? Row{word} : Row{word, description});
  }
  return candidates.has_value();
}

absl::Status Completion(const Invocation& call) {
  const auto script = Scripts().find(call.words()[0]);
  if (script == Scripts().end())
    return Misuse("SHELL must be bash, zsh or fish");
  std::cout << script->second;
  return absl::OkStatus();
}

}  // namespace physd::physctl
