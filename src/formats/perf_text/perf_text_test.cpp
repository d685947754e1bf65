#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/formats.h"

namespace whyslow::formats {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// Each sample's labels, as "key=value" in order of the keys' first use.
std::vector<std::string> labels_in(const profile::Profile& p, size_t row = 0) {
  std::vector<std::string> texts;
  for (const profile::Label& label : p.label_sets[p.samples.keys[row].labels]) {
    texts.push_back(fmt::format("{}={}", p.text(label.key), p.label_value(label)));
  }
  return texts;
}

TEST(PerfScript, WeighsByPeriodAndKeepsTheTimeline) {
  const auto p = parsed(
      "Web Content 10/11 [003] 5.000001:        100 cycles:u: \n"
      "\tffffffff81000010 read_tsc+0x1 ([kernel.kallsyms])\n"
      "\t            1010 ns::f(int, char (*)[2]) const+0x10 (/opt/my app (v2)/app)\n"
      "\t            1020 main (/opt/my app (v2)/app)\n\n"
      "Web Content 10/11 [003] 5.000002:        300 cycles:u: \n"
      "\t            1020 main (/opt/my app (v2)/app)");
  EXPECT_THAT(rows(p), ElementsAre("main 300", "main;ns::f;read_tsc 100"));
  EXPECT_THAT(totals(p), ElementsAre(2, 400));
  EXPECT_EQ(p.events[p.default_event].period, (100 * 100 + 300 * 300) / 400);
  EXPECT_THAT(labels_in(p), testing::IsSupersetOf({"thread=Web Content", "pid=10", "tid=11"}));
  EXPECT_EQ(p.timeline.moments.at(1).time, 5'000'002'000);
  EXPECT_TRUE(p.objects[profile::ObjectId(0)].kernel);
  EXPECT_EQ(p.text(p.objects[profile::ObjectId(1)].path), "/opt/my app (v2)/app");
  EXPECT_FALSE(p.objects[profile::ObjectId(1)].kernel);
}

TEST(PerfScript, PerfsNoticesOfLossAreCountedWhereverTheyStand) {
  const std::string sample =
      "app 300 100.100000: 1000 instructions:u: \n\t401130 work (/app)\n\t401200 main (/app)\n\n";
  for (const std::string notice :
       {" instruction trace error type 1 time 100.15 cpu 0 pid 300 tid 300 ip 0x401130 code 7: Overflow packet\n",
        " instruction trace error type 1 cpu -1 pid 300 tid 300 ip 0 code 8: Lost trace data\n",
        "Warning:\n18 instruction trace errors\n", "Warning:\nAUX data lost 2 times out of 9!\n\n",
        "Warning:\nProcessed 900 events and lost 3 chunks!\n\nCheck IO/CPU overload!\n\n"}) {
    const auto p = parsed(fmt::format("{0}{1}{0}{1}{0}", notice, sample));
    EXPECT_THAT(rows(p), ElementsAre("main;work 2000")) << notice;
    EXPECT_THAT(p.warnings.texts(), ElementsAre(HasSubstr("perf says in 3 lines"))) << notice;
  }
}

TEST(PerfScript, AStackThatReachesItsStartIsWhole) {
  const auto through = [](const char* caller) {
    return parsed(fmt::format(
        "app 300 100.100000: 1 cycles: \n\t63c work (/app)\n\t6f3 {}\n\t5a5a5a5a [unknown] ([unknown])\n\n", caller));
  };
  for (const char* root : {"main (/app)", "start_thread+0x1 (/lib/libpthread-2.27.so)",
                           "__libc_start_main@@GLIBC_2.34 (/lib/libc.so.6)", "[unknown] (/lib/libc.so.6)"}) {
    EXPECT_FALSE(through(root).warnings.has(WarningCode::kBrokenStacks)) << root;
  }
  EXPECT_THAT(rows(through("main (/app)")), ElementsAre("main;work 1"));
  EXPECT_TRUE(through("helper (/app)").warnings.has(WarningCode::kBrokenStacks));
}

TEST(PerfScript, TellsAPeriodFromAThreadByItsWidth) {
  const std::string frames = "\n\t1010 f (/app)\n\n";
  EXPECT_THAT(totals(parsed("app 15294 cpu-clock: " + frames)), ElementsAre(1, 1));
  EXPECT_THAT(totals(parsed("app      15294 cpu-clock: " + frames)), ElementsAre(1, 15294));
  EXPECT_THAT(totals(parsed("Worker 1 15294 cpu-clock: " + frames)), ElementsAre(1, 1));
  const auto p = parsed("app 15294 cpu-clock: " + frames);
  EXPECT_EQ(p.events[p.default_event].name, "samples");
  EXPECT_EQ(p.events[p.find_event("cpu-clock")].unit, "count");
}

TEST(PerfScript, ACommandThatLooksLikeAnAddressStartsASample) {
  const auto p = parsed("dd 7 1.000001: 1 cycles:\n\t10 add (/bin/dd)\ndd 7 1.000002: 1 cycles:\n\t10 add (/bin/dd)\n");
  EXPECT_THAT(rows(p), ElementsAre("add 2"));
  EXPECT_THAT(rows(parsed("cc1\n\t10 add (/cc1)\n\nWorker 1\n\t10 add (/cc1)\n\ncc1\n\t10 add (/cc1)\n")),
              ElementsAre("add 3"));
}

TEST(PerfScript, InlinedFramesBelongToTheFunctionThatHoldsThem) {
  const auto p = parsed(
      "app 7 1.000001: 1 cycles:\n"
      "\t125e mix+0x1e\n  a.h:5 (inlined)\n\t125e hot+0x1e (/app)\n  a.c:6\n"
      "\t2730 start_impl+0x84\n  start.c:360 (inlined)\n\t1170 _start+0x20 (/app)\n  ??:0\n\n"
      "java 8 1.000002: 1 cycles:\n\t7f10 Ljava/A;::run->Ljava/B;::get+0x4 (/tmp/perf-8.map)\n\n");
  EXPECT_THAT(rows(p), ElementsAre("_start;start_impl;hot 1", "Ljava/A;::run 1"));
  EXPECT_THAT(lines(p), ElementsAre("mix a.h:5 < hot a.c:6 1", "Ljava/B;::get :0 < Ljava/A;::run :0 1"));
}

TEST(PerfScript, TracepointFieldsBecomeLabels) {
  const auto p = parsed(
      "raku 7 [000] 1.000001: probe_libc:malloc: (7f5de32c2f80) size=0x18 tag=\"a b=c\"\n\t10 malloc (/libc.so)\n\n"
      "ls 8 [000] 1.000002: syscalls:sys_enter_write: fd: 0x00000001, count: 0x0000003b\n"
      "ls 8 [000] 1.000003: sched:sched_switch: prev_comm=Web Content prev_state=S ==> runtime=12 [ns]\nmore text\n");
  EXPECT_THAT(labels_in(p, 0), testing::IsSupersetOf({"size=24", "tag=a b=c"}));
  EXPECT_THAT(labels_in(p, 1), testing::IsSupersetOf({"fd=1", "count=59"}));
  EXPECT_THAT(labels_in(p, 2), testing::IsSupersetOf({"prev_comm=Web Content", "prev_state=S", "runtime=12"}));
  EXPECT_THAT(totals(p), ElementsAre(3, 1, 1, 1));
  EXPECT_EQ(p.events[p.default_event].period, 0);
  EXPECT_THAT(p.warnings.texts(), testing::IsEmpty());
}

TEST(PerfScript, TheAddressOfDataIsNotAFrame) {
  const std::string header = "app 7 1.000001:          1 page-faults:u:     7f122a2b1e06 table+0xd (/app)";
  EXPECT_THAT(rows(parsed(header + "     7f122a2997ad f+0x3d (/app)\n")), ElementsAre("f 1"));
  EXPECT_THAT(rows(parsed(header + "\n\t10 f (/app)\n\t20 main (/app)\n")), ElementsAre("main;f 1"));
}

TEST(PerfScript, SaysWhatIsMissing) {
  const std::string sample = "app 7 1.000001: 1 cycles:\n\t10 f (/app)\n\n";
  const auto lossy = parsed(sample + "app 7 1.000002: PERF_RECORD_LOST lost 3\n");
  EXPECT_THAT(lossy.warnings.texts(), ElementsAre(HasSubstr("3 samples were lost")));
  EXPECT_THAT(parsed(sample + "app 7 1.000002: 1 cycles:\n\t10 f (/app)\n\t20 mai").warnings.texts(),
              ElementsAre(HasSubstr("cut off")));
  EXPECT_THAT(parsed("app 7 1.000001: 1 cycles:\n\t10 f (/app)\n\tdead [unknown] ([unknown])\n").warnings.texts(),
              ElementsAre(HasSubstr("100.00% of the samples have a broken stack")));
  EXPECT_THAT(refusal(sample + "what is this\n" + sample), HasSubstr("in: line 4: "));
}

TEST(PerfScript, OtherTextsAreNotTakenForIt) {
  for (const char* text : {"06e258f Give the model a timeline\nf012029 See an allocator\n9bfd995 Make a test repeat\n",
                           "0000000000401000 T main\n0000000000401010 T f\n0000000000401020 t g\n",
                           "The build took 12.345678: too long\n"}) {
    EXPECT_THAT(refusal(text), HasSubstr("no format")) << text;
  }
  EXPECT_THAT(rows(parsed("cafe1 12\nbeef2 5\nadd3 7\n")), ElementsAre("cafe1 12", "beef2 5", "add3 7"));
}

constexpr const char* kReportTitle = "# Samples: 1K of event 'cycles'\n# Event count (approx.): 2000000\n";

TEST(PerfReport, ReadsSelfAndLeavesARemainder) {
  const auto p = parsed(std::string(kReportTitle) +
                        "# Children      Self  Command   Shared Object  Symbol\n"
                        "    90.00%     0.00%  Worker 1  app            [.] main\n"
                        "            |--58.56%--f\n"
                        "    60.00%    50.00%  Worker 1  app            [.] operator|\n"
                        "    10.00%    10.00%  Worker 1  [nvidia]       [k] g\n");
  EXPECT_THAT(rows(p), ElementsAre("operator| 1000000", "g 200000"));
  EXPECT_EQ(p.unattributed[p.default_event], 800000);
  EXPECT_EQ(p.events[p.default_event].period, 2000);
  EXPECT_TRUE(p.traits.approximate && p.traits.truncated);
  EXPECT_THAT(labels_in(p), Contains("thread=Worker 1"));
  EXPECT_TRUE(p.objects[profile::ObjectId(1)].kernel);
}

TEST(PerfReport, TheInteractiveGraphIsNotRows) {
  const std::string title = "Samples: 1K of event 'cycles', 4000 Hz, Event count (approx.): 1000\n";
  EXPECT_THAT(rows(parsed(title + "Overhead Command Shared Object Symbol ◆\n- 60.00% Worker 1 app [.] f(int, int) ▒\n"
                                  "- 59.00% main ▒\n+ 40,00% app libc.so [.] g ▒\n")),
              ElementsAre("f 600", "g 400"));
  EXPECT_THAT(
      rows(parsed(title + "  Overhead  Shared Object\n-   60.00%  app\n   - 59.00% main\n+   40.00%  libc.so\n")),
      ElementsAre("[app] 600", "[libc.so] 400"));
}

TEST(PerfReport, SharesThatWereRoundedUpStayWithinTheTotal) {
  std::string text = std::string(kReportTitle) + "Overhead  Symbol\n";
  for (int row = 0; row < 6; ++row) text += fmt::format("16.67%  [.] f{}\n", row);
  const auto p = parsed(text);
  EXPECT_THAT(totals(p), ElementsAre(2000000));
  EXPECT_THAT(p.samples[p.default_event], testing::Each(testing::AllOf(testing::Ge(333300), testing::Le(333400))));
  EXPECT_EQ(p.unattributed[p.default_event], 0);
  EXPECT_THAT(refusal(text + "5.00%  [.] more\n"), HasSubstr("add up to 105.02%"));
}

TEST(PerfReport, TwoReportsOfOneEventAreAComparison) {
  const std::string report = std::string(kReportTitle) + "Overhead  Symbol\n";
  const Document document = read_bytes(report + "50.00%  [.] f\nAfter:\n" + report + "75.00%  [.] f\n", "in");
  EXPECT_THAT(rows(document.profile), ElementsAre("f 1000000"));
  EXPECT_THAT(rows(document.candidate.value()), ElementsAre("f 1500000"));
}

TEST(PerfReport, BareRowsAreShares) {
  const auto p = parsed("  54.25%  app  libc.so  [.] malloc\n");
  EXPECT_THAT(rows(p), ElementsAre("malloc 5425"));
  EXPECT_THAT(p.warnings.texts(), ElementsAre(HasSubstr("hundredths of a percent")));
  EXPECT_THAT(refusal(std::string(kReportTitle) + "Children  Symbol\n50.00%  [.] f\n"),
              HasSubstr("no column Overhead or Self"));
}

}  // namespace
}  // namespace whyslow::formats
