// physctl's commands for running a daemon, and its conveniences at a terminal.
#include <csignal>

#include "absl/strings/str_join.h"
#include "tests/e2e/physctl.h"

namespace physd::e2e {
namespace {

class Operating : public Physctl {
 protected:
  // What physctl shows on a terminal of six lines.
  std::string OnTerminal(const std::vector<std::string>& words) const {
    const std::string line =
        "stty rows 6; exec '" + absl::StrJoin(Command(words), "' '") + "'";
    return Process({"script", "-qc", line, "/dev/null"}).Finish().output;
  }

  // Runs a script in a shell that has physctl on its path.
  std::string InShell(const std::string& shell,
                      const std::string& script) const {
    const std::string folder =
        std::filesystem::path(PHYSCTL_PATH).parent_path();
    const Outcome outcome =
        Process({"env", "-C", folder_, "PATH=" + folder + ":/usr/bin:/bin",
                 "HOME=" + folder_.string(), shell, "-c", script})
            .Finish();
    EXPECT_EQ(outcome.errors, "");
    return outcome.output;
  }

  std::string BashOffers(const std::string& line) const {
    return InShell("bash", "source <(physctl completion bash); COMP_LINE='" +
                               line +
                               "'; COMP_POINT=${#COMP_LINE}; _physctl physctl; "
                               "echo ${COMPREPLY[*]}");
  }
};

TEST_F(Operating, DurableWorldsComeBackAsAsked) {
  EXPECT_THAT(Refuse({"create", "a", ExampleScene("drop"), "--durable"}),
              HasSubstr("--data-dir"));
  const std::string data = "--data-dir=" + (folder_ / "data").string();
  Restart({data});
  EXPECT_THAT(Succeed({"create", "a", ExampleScene("drop"), "--durable"}),
              HasSubstr("running, durable"));
  Succeed({"fork", "a", "b", "--durable", "--recover-paused"});
  Succeed({"fork", "a", "c"});
  Restart({data});
  EXPECT_THAT(
      Succeed({"list"}),
      ContainsRegex(
          "\na +running[^\n]*yes +[0-9.]+%\nb +paused[^\n]*yes +[0-9.]+%\n$"));
  EXPECT_EQ(Succeed({"restore", "b", "--start"}), "restored b to tick 0\n");
}

TEST_F(Operating, AWorldThatTheDaemonStoppedSaysWhy) {
  Restart({"--max-contacts=5"});
  Succeed({"create", kWorld, ExampleScene("pyramid")});
  EXPECT_TRUE(Eventually(
      [&] { return Succeed({"list"}).find("stopped") != std::string::npos; }));
  EXPECT_THAT(Succeed({"get", kWorld}),
              ContainsRegex("stopped: .*--max-contacts"));
  Process watch(Command({"watch", kWorld}));
  watch.ReadLine();
  Succeed({"delete", kWorld});
  EXPECT_THAT(watch.Finish().output,
              ContainsRegex("stopped by the daemon: .*--max-contacts"));
}

TEST_F(Operating, DrainRefusesNewWorldsAndWaitsForTheRest) {
  Create({});
  EXPECT_THAT(Refuse({"drain", "3"}), HasSubstr("is not shard 3"));
  EXPECT_FALSE(Must(client_.GetDaemon()).daemon().draining());
  const Outcome impatient = Process(Command({"drain", "--timeout=1"})).Finish();
  EXPECT_EQ(impatient.status, 1);
  EXPECT_THAT(impatient.errors, HasSubstr("still draining, with 1 world"));
  EXPECT_THAT(Refuse({"create", "new"}), HasSubstr("drain"));
  Succeed({"health"});

  Process drain(Command({"drain"}));
  EXPECT_THAT(drain.ReadLine(), HasSubstr("waiting for 1 world"));
  Succeed({"delete", kWorld});
  EXPECT_EQ(drain.ReadLine(), "the daemon is drained\n");
  EXPECT_EQ(drain.Finish().status, 0);
  Succeed({"drain", "--undo"});
  Succeed({"create", "new"});
}

TEST_F(Operating, ADrainThatWasUndoneIsNotCalledDone) {
  Create({});
  Process drain(Command({"drain"}));
  ASSERT_THAT(drain.ReadLine(), HasSubstr("waiting for 1 world"));
  drain.Signal(SIGSTOP);
  Succeed({"drain", "--undo"});
  Succeed({"delete", kWorld});
  drain.Signal(SIGCONT);
  const Outcome outcome = drain.Finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("was undone"));
}

TEST_F(Operating, TopPutsTheBusiestFirstAndFitsTheTerminal) {
  for (const char* name : {"a", "b", "c"})
    Succeed({"create", name, "--paused"});
  Succeed({"create", "z", ExampleScene("spinning_blades")});
  EXPECT_THAT(
      Succeed({"top", "--seconds=0.25"}),
      AllOf(ContainsRegex("DROPPED\nz +running [^\n]*\na +paused +0.0%"),
            Not(HasSubstr("\x1b"))));
  EXPECT_THAT(OnTerminal({"top", "--seconds=0.1"}),
              AllOf(HasSubstr("\x1b[H"), HasSubstr("and 4 more"),
                    ContainsRegex("\x1b\\[\\?7l.*DROPPED.*\x1b\\[\\?7h")));
  EXPECT_EQ(ParseLines<v1::ListWorldsResponse>(
                Succeed({"top", "--seconds=0.1", "--json"}))
                .at(0)
                .worlds_size(),
            4);
}

TEST_F(Operating, AProgressBarShowsOnlyOnATerminal) {
  const std::vector<std::string> words = {"load", ExampleScene("drop"),
                                          "--worlds=1", "--duration=0.7",
                                          "--min-on-time=0"};
  EXPECT_THAT(OnTerminal(words),
              ContainsRegex("1 world \\[#+ +\\] +[0-9]+%.*\r\x1b\\[Kscene"));
  EXPECT_EQ(Process(Command(words)).Finish().errors, "");
}

TEST_F(Operating, TheVersionIsTheDaemons) {
  EXPECT_EQ(Succeed({"--version"}),
            "physctl " + Must(client_.GetDaemon()).daemon().version() + "\n");
}

TEST_F(Operating, BashCompletesCommandsFlagsAndWorlds) {
  for (const char* name : {"match-1", "match-2", "other"})
    Succeed({"create", name});
  EXPECT_EQ(BashOffers("physctl re"), "resume restore record\n");
  EXPECT_EQ(BashOffers("physctl step a --t"),
            "--ticks= --token= --token-file= --tls --timeout=\n");
  const std::string start = "physctl --server=" + address_;
  EXPECT_EQ(BashOffers(start + " watch other ma"), "match-1 match-2\n");
  EXPECT_EQ(BashOffers(start + " delete "), "match-1 match-2 other\n");
  EXPECT_EQ(BashOffers(start + " create "), "\n");
  // This status makes the script fall back to files.
  EXPECT_EQ(
      Process({PHYSCTL_PATH, "__complete", "preview", ""}).Finish().status, 1);
}

TEST_F(Operating, TheCompletionScriptNeedsNoCredentials) {
  EXPECT_THAT(InShell("bash", "PHYSD_CA=gone.pem physctl completion bash"),
              HasSubstr("complete -F"));
}

TEST_F(Operating, FishCompletesWorldsAndFiles) {
  Succeed({"create", "match"});
  WriteFile("map.json", "");
  const auto offers = [&](const std::string& words) {
    return InShell(
        "fish",
        "physctl completion fish | source; complete -C 'physctl --server=" +
            address_ + " " + words + "'");
  };
  EXPECT_EQ(offers("get ma"), "match\trunning\n");
  EXPECT_THAT(offers("preview ma"),
              AllOf(HasSubstr("map.json"), Not(HasSubstr("match"))));
}

// Zsh completes only in its line editor, so this types into one.
TEST_F(Operating, ZshCompletesCommandsFlagsWorldsAndFiles) {
  Succeed({"create", "match"});
  WriteFile("map.json", "{}");
  WriteFile("setup",
            "autoload compinit; compinit -u; source <(physctl completion zsh); "
            "export PHYSD_SERVER=" +
                address_);
  EXPECT_THAT(InShell("zsh", R"(zmodload zsh/zpty; zpty shell zsh -fi
      zpty -w shell 'source ./setup'
      zpty -w shell $'physctl pau\tma\t'
      zpty -w shell $'physctl simul\tma\t--tic\t7'
      zpty -w shell exit; zpty -r shell)"),
              AllOf(HasSubstr("paused match at tick"),
                    ContainsRegex("tick 7 +state hash")));
}

}  // namespace
}  // namespace physd::e2e
