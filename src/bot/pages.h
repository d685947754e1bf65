#pragma once

#include "bot/jobs.h"
#include "bot/settings.h"
#include "http/server.h"

// The queue, for people and for scripts. The pages have no script, and link only by relative paths.
namespace whyslow::bot {

http::Reply queue_page(const Queue& queue, const Settings& settings);
http::Reply page_of_job(const Queue& queue, const Job& job, const Settings& settings);
http::Reply jobs_json(const Queue& queue);

}  // namespace whyslow::bot
