#include <csignal>

#include "tests/e2e/physctl.h"

namespace physd::e2e {
namespace {

constexpr char kWriter[] = "writer-0123456789abcdef";
constexpr char kReader[] = "reader-0123456789abcdef";

class Connecting : public Physctl {
 protected:
  // Writes NAME.pem and NAME.key, signed by themselves. Returns the path to
  // NAME.
  std::string MakeCertificate(const std::string& name) {
    std::string stem = folder_ / name;
    const Outcome made =
        Process({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                 "ec_paramgen_curve:prime256v1", "-nodes", "-subj",
                 "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1",
                 "-out", stem + ".pem", "-keyout", stem + ".key"})
            .Finish();
    EXPECT_EQ(made.status, 0) << made.errors;
    return stem;
  }
};

TEST_F(Connecting, ATokenComesFromAFlagAFileOrTheEnvironment) {
  const std::string file =
      WriteFile("tokens", std::string("\xEF\xBB\xBF# ours\r\n") + kWriter +
                              " write\r\n" + kReader + " read\r\n");
  Restart({"--token-file=" + file});
  EXPECT_EQ(Succeed({"health"}), "serving\n");
  EXPECT_THAT(Refuse({"list"}), HasSubstr("--token"));
  EXPECT_THAT(Refuse({"list", "--token=wrong\x01secret"}),
              AllOf(HasSubstr("token"), Not(HasSubstr("secret"))));
  Succeed({"create", "demo", ExampleScene("drop"), "--token-file=" + file});
  Succeed({"watch", "demo", "--seconds=0.1", "--token", kReader});
  Refuse({"delete", "demo", "--token", kReader});
  EXPECT_EQ(Process({"env", "PHYSD_SERVER=" + address_,
                     std::string("PHYSD_TOKEN=") + kWriter, PHYSCTL_PATH,
                     "delete", "demo"})
                .Finish()
                .output,
            "deleted demo\n");
  EXPECT_THAT(
      Refuse({"list", "--token-file=" + WriteFile("empty", "# none\n")}, 2),
      HasSubstr("holds no token"));
}

TEST_F(Connecting, MutualTlsWorksAndEachMismatchIsNamed) {
  const std::string server = MakeCertificate("server");
  const std::string player = MakeCertificate("player");
  const std::string authority = "--ca=" + server + ".pem";
  const std::string certificate = "--cert=" + player + ".pem";
  const std::string key = "--key=" + player + ".key";
  EXPECT_THAT(Refuse({"list", authority}), HasSubstr("TLS failed"));

  Restart({"--tls-cert=" + server + ".pem", "--tls-key=" + server + ".key",
           "--tls-client-ca=" + player + ".pem"});
  Succeed({"create", "demo", authority, certificate, key});
  EXPECT_THAT(Refuse({"list"}), HasSubstr("give --tls or --ca"));
  EXPECT_THAT(Refuse({"list", authority}), HasSubstr("TLS failed"));
  EXPECT_THAT(Refuse({"list", "--tls", certificate, key}),
              HasSubstr("TLS failed"));
  EXPECT_THAT(Refuse({"list", authority, key}, 2), HasSubstr("go together"));
  EXPECT_THAT(Refuse({"list", "--ca=" + ExampleScene("drop")}, 2),
              HasSubstr("not a PEM file"));
}

TEST_F(Connecting, AStoppingDaemonIsToldFromNone) {
  Create({});
  Process watch(Command({"watch", kWorld}));
  watch.ReadLine();
  daemon_.Signal(SIGTERM);
  daemon_.Finish();
  EXPECT_THAT(watch.Finish().errors,
              AllOf(HasSubstr("stopping"), Not(HasSubstr("no daemon"))));
  EXPECT_THAT(Refuse({"health"}), HasSubstr("no daemon answers"));
}

}  // namespace
}  // namespace physd::e2e
