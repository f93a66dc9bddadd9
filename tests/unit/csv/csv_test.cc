#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "csv/reader.h"
#include "support/checks.h"

namespace oncelog::csv {
namespace {

using Texts = std::vector<std::string>;
using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

// Each row's cells, or its line and problem, with the bytes arriving `step` at a time.
Texts Rows(std::string_view bytes, std::size_t step) {
  Lines lines;
  Reader reader({"user_id"});
  Texts rows;
  for (std::size_t at = 0; !lines.ended(); at += step) {
    at < bytes.size() ? lines.Append(bytes.substr(at, step)) : lines.End();
    while (const Row* row = testing::Must(reader.Next(lines))) {
      rows.push_back(row->problem.empty() ? absl::StrJoin(row->cells, "/")
                                          : absl::StrCat(row->line, ": ", row->problem));
    }
  }
  return rows;
}

std::string Utf16(std::u16string_view text, bool big) {
  std::string bytes;
  for (const char16_t unit : text) AppendFixed(bytes, big ? std::byteswap(unit) : unit);
  return bytes;
}

absl::StatusOr<Header> HeaderOf(std::string_view bytes) {
  Lines lines;
  lines.Append(bytes);
  lines.End();
  Reader reader({"id"});
  RETURN_IF_ERROR(reader.Next(lines).status());
  return reader.header();
}

TEST_CASE("a file gives the same rows however it was saved, and however its bytes arrive") {
  const std::u16string wide = u"\uFEFFuser_id\tnote\r\n1\tä😀\r\n2\t\"a,\"\"b\"\"\r\nc\"\r\n";
  for (
      const std::string& file : {
          "user_id,note\n1,ä😀\n2,\"a,\"\"b\"\"\nc\"\n"s,
          "\uFEFFUser ID;Note\r\n1;ä😀\r\n2;\"a,\"\"b\"\"\r\nc\""s,
          "userId|note\r1|ä😀\r2|\"a,\"\"b\"\"\rc\"\r"s,
          "sep=;\r\r\nUsers, by day;\r\r\n;\r\r\nuser_id; note\r\r\n1 ; ä😀;\r\r\n;\r\r\n2;\"a,\"\"b\"\"\r\r\nc\"\r\r\n"s,
          "\n\"user_id\",\"note\"\n1,ä😀\n\n  \n\uFEFFuser_id,note\n2,\"a,\"\"b\"\"\nc\"\n\n"s,
          "user_id, \"note\"\n \"1\", \"ä😀\"\n2,\"a,\"\"b\"\"\nc\"\n"s,
          Utf16(wide, false),
          Utf16(wide, true),
      }) {
    for (const std::size_t step : {1, 3, 1000}) {
      CAPTURE(file, step);
      CHECK(Rows(file, step) == Texts{"1/ä😀", "2/a,\"b\"\nc"});
    }
  }
}

TEST_CASE("quotes after a space are text unless they enclose the whole cell") {
  CHECK(Rows("user_id,n\n1, \"a\"\"b\"\n2, \"a\" or \"b\"\n", 1000) == Texts{"1/a\"b", R"(2/"a" or "b")"});
}

TEST_CASE("a broken row is named by its line, and harms no other") {
  const std::string file = absl::StrCat("user_id,n\n1\n2,b,c\n3,\xE4\n\"4,d\n5,e\n6,\"f\",\"\"\n7,",
                                        std::string(kLineBytesMax, 'x'), "\n8,\"g\n9,h\n");
  const std::string open = "a quote is not closed, or a carriage return is outside quotes";
  CHECK(Rows(file, 100'000) == Texts{"2: it has 1 cell, and the header has 2",
                                     "3: it has 3 cells, and the header has 2",
                                     "4: it is not UTF-8; save the file as UTF-8", "5: " + open, "5/e", "6/f",
                                     "8: it is longer than 4194304 bytes", "9: " + open, "9/h"});
}

TEST_CASE("a row is the same whether it is split alone or in a block with its neighbours") {
  constexpr auto kLines = std::to_array<std::string_view>(
      {"1, a ", "2,\" b,\"", "", ",", R"(3,"c""")", "4,\"d", "e\"", "5,f\r6,g", "7", "8,h,", "9,\xE4", "user_id,n"});
  std::mt19937 random(5);
  for (int round = 0; round < 500; ++round) {
    std::string rows;
    for (int line = 0; line < 4; ++line) absl::StrAppend(&rows, kLines[random() % kLines.size()], "\n");
    CAPTURE(rows);
    const Texts in_a_block = Rows("user_id,n\n\n" + rows, 1000);
    CHECK(in_a_block == Rows("user_id,n\n,,\n" + rows, 1000));  // An empty row of three cells spoils the block.
    CHECK(in_a_block == Rows("user_id,n\n\n" + rows, 1));
  }
}

TEST_CASE("a header finds columns by loose names, and a refusal names its cause") {
  const Header header = testing::Must(HeaderOf("Prices\nProduct ID;;ID\n7;x;1,5\n"));
  CHECK(header.names == Texts{"Product ID", "column_2", "ID"});
  CHECK(header.Find("product_id") == 0);
  CHECK(!header.Find("product"));
  CHECK(HeaderOf("id,a,a\n").status().message() == "line 1: the header has the column \"a\" twice");
  CHECK(HeaderOf("\"shop\nname\",id\n").status().message() == "line 2: a column's name has a line break");
  CHECK(HeaderOf("key,a\n1,2\n").status().message().starts_with("no header row has a column named id"));
}

}  // namespace
}  // namespace oncelog::csv
