#include "bot/commands.h"

#include <gmock/gmock.h>

namespace whyslow::bot {
namespace {

TEST(BotCommands, QuotationsAndCodeAreNoCommands) {
  for (const char* comment :
       {"> @whyslow accept", "```\n@whyslow accept\n```", "    @whyslow accept", "ask @whyslow accept"})
    EXPECT_FALSE(find_command(comment)) << comment;
}

TEST(BotCommands, AFilterAndAWholeCommitAreTakenApart) {
  const std::string commit(40, 'a');
  const Command command = find_command("Please:\n@WhySlow bench `^parse` commit=" + commit).value();
  EXPECT_EQ(command.verb, Command::Verb::kBench);
  EXPECT_EQ(command.filter, "^parse");
  EXPECT_EQ(command.commit, commit);
  EXPECT_EQ(find_command("@whyslow bench commit=aaaaaaa").value().verb, Command::Verb::kUnknown);
}

}  // namespace

}  // namespace whyslow::bot
