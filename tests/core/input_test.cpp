#include <nlohmann/json.hpp>

#include "sim/core/csv.h"
#include "sim/core/files.h"
#include "sim/core/json.h"
#include "sim/core/what_if.h"
#include "tests/support/support.h"

namespace ringcast::test {

TEST(WhatDoesThisQuantityMean, SizesArePowersOf1024) {
  EXPECT_EQ(parse_size("4K").value, 4096);
  EXPECT_EQ(parse_size("1.5 GiB").value, 1.5 * (1 << 30));
  EXPECT_EQ(parse_size("12345").value, 12345);
  for (const char* bad : {"", "-1", "4Q", "nan", "K", "4ib"}) {
    EXPECT_THAT(error_of([&] { parse_size(bad); }), HasSubstr("is not a size"));
  }
  EXPECT_THAT(error_of([] { parse_size("1e30"); }), HasSubstr("limit of 64 TiB"));
}

TEST(WhatDoesThisQuantityMean, BitsAreNotBytes) {
  EXPECT_EQ(parse_bandwidth("400Gb/s").value, 50e9);
  EXPECT_EQ(parse_bandwidth("77 GB/s").value, 77e9);
  EXPECT_THAT(error_of([] { parse_bandwidth("400gb/s"); }), HasSubstr("(bits)"));
}

TEST(WhatDoesThisWhatIfMean, SplitsNodeTargetAndProperty) {
  const WhatIf what_if = parse_what_if("Node5/0000:49:00.0.bandwidth = 50%");
  EXPECT_EQ(what_if.nodes, "node5");
  EXPECT_EQ(what_if.target, "0000:49:00.0");
  EXPECT_EQ(what_if.applied_to(gb_per_s(64)).value, 32e9);
  EXPECT_THAT(error_of([] { parse_what_if("nic.bandwidth=0%").applied_to(gb_per_s(1)); }), HasSubstr("above zero"));
}

TEST(IsThisTableRead, AsASpreadsheetSavesIt) {
  const CsvTable table("My results\r\n\r\nBytes;Time US\r\n;\r\n1024;13,5\r\n", "t.csv", {"bytes", "time_us"});
  ASSERT_EQ(table.rows().size(), 1U);
  EXPECT_EQ(table.integer(table.rows()[0], "bytes"), 1024);
  EXPECT_EQ(table.number(table.rows()[0], "time_us"), 13.5);
  EXPECT_EQ(table.rows()[0].line, 5U);
}

TEST(IsThisTableRead, NotWhenAmbiguous) {
  const CsvTable table("a;b\n1,024;2\n", "t.csv", {"a"});
  EXPECT_THAT(error_of([&] { table.number(table.rows()[0], "a"); }), HasSubstr("t.csv:2: a '1,024' could have"));
  EXPECT_THAT(error_of([] { CsvTable("a,b\n1,2,5\n", "t.csv", {"a"}); }), HasSubstr("t.csv:2: 3 cells"));
  EXPECT_THAT(error_of([] { CsvTable("a,b\n1,\"2\n", "t.csv", {"a"}); }), HasSubstr("never closed"));
}

TEST(DoesTextStayText, InCsv) {
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell("-3.5"), "-3.5");
  EXPECT_EQ(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
}

TEST(IsThisJsonRead, MistakesNameTheirPlace) {
  const Json json = parse_json(R"({"system": {"nodez": 2}})", "s.json");
  EXPECT_EQ(error_of([&] { JsonView(json, "s.json")["system"].allow_only({"nodes"}); }),
            "s.json: system: unknown key 'nodez'; did you mean 'nodes'?");
  EXPECT_THAT(error_of([] { parse_json("{\n\"a\": }", "s.json"); }), HasSubstr("s.json:2: not valid JSON"));
  EXPECT_THAT(error_of([] { parse_json(R"({"a": 1, "a": 2})", "s.json"); }), HasSubstr("twice"));
  EXPECT_THAT(error_of([] { parse_json(std::string(10000, '['), "s.json"); }), HasSubstr("deeper"));
}

TEST(IsThisFileRead, WithinItsLimit) {
  const auto path = scratch_file("marked.txt", "\xEF\xBB\xBFtext");
  EXPECT_EQ(read_text(path), "text");
  EXPECT_THAT(error_of([&] { read_text(path, bytes(3)); }), HasSubstr("larger than the limit"));
  EXPECT_THAT(error_of([] { read_text("absent.xml"); }), HasSubstr("absent.xml: cannot read"));
}

}  // namespace ringcast::test
