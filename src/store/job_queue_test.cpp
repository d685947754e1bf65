#include "store/job_queue.h"

#include <gmock/gmock.h>

namespace whyslow::store {
namespace {

class JobQueueTest : public testing::Test {
 protected:
  sys::TemporaryFolder folder;
  Database database{folder.path() / "history.db", Database::Open::kOrCreate};
  Queue queue{database};
};

TEST_F(JobQueueTest, AJobThatCrashedGoesBehindTheOthersAndOneThatWasStoppedDoesNot) {
  for (const char* head : {"first", "second"}) queue.add({.repository = "a/b", .head = head});
  queue.release(queue.claim().value(), "stopped", 0, Attempt::kBlameless);
  const Job again = queue.claim().value();
  EXPECT_EQ(again.head, "first");
  queue.release(again, "crashed", 0, Attempt::kCounts);
  EXPECT_EQ(queue.claim().value().head, "second");
}

TEST_F(JobQueueTest, AJobEndsOnceAndHasOneItemInTheOutbox) {
  queue.add({.repository = "a/b", .kind = JobKind::kProfile});
  const Job job = queue.claim().value();
  queue.end(job, {JobState::kDone, {"success", "fine"}});
  queue.end(job, {JobState::kCancelled, {"error", "too late"}});
  EXPECT_EQ(queue.find(job.id).value().state, JobState::kDone);
  EXPECT_EQ(queue.find(job.id).value().kind, JobKind::kProfile);
  EXPECT_EQ(queue.outbox_size(), 1);
}

TEST_F(JobQueueTest, ADeliveryIsTakenOnce) {
  EXPECT_TRUE(queue.add_delivery("one"));
  EXPECT_FALSE(queue.add_delivery("one"));
}

}  // namespace

}  // namespace whyslow::store
