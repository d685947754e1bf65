#pragma once

#include <string>

#include "bot/jobs.h"
#include "bot/settings.h"
#include "forge/github/events.h"

// Who may run what: the rules that turn events and commands into jobs. Call these within a transaction.
namespace whyslow::bot {

// Returns what became of it, for the webhook's answer.
std::string_view take_event(Queue& queue, const github::Event& event, const Settings& settings);
// A maintainer's `bench` or `profile`. `pull` is what GitHub says of the pull request now.
void take_command(Queue& queue, const OutboxItem& item, const github::PullRequest& pull, const RepositoryConfig& served,
                  double reading_seconds);

// As Markdown: how the regressions at the job's commit were accepted. Empty if they were not.
std::string acceptance_of(const Queue& queue, const Job& job, const RepositoryConfig& served);

}  // namespace whyslow::bot
