#include "harness.h"

#include "core/exchange.h"
#include "core/random.h"
#include "core/traffic.h"

static void what_leaves_the_process_is_counted(void **state)
{
  int rank, ranks;
  double out[5] = {0}, in[5];
  MPI_Request standing[2];
  Traffic sum = {0};
  (void)state;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks, others = ranks > 1;
  const Traffic before = traffic_so_far();
  MPI_Sendrecv(out, 5, MPI_DOUBLE, next, 0, in, 5, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  assert_ok(MPI_Send(out, 5, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
  MPI_Send_init(out, 3, MPI_FLOAT, next, 0, MPI_COMM_WORLD, &standing[0]);
  MPI_Recv_init(in, 3, MPI_FLOAT, previous, 0, MPI_COMM_WORLD, &standing[1]);
  for (int round = 0; round < 2; round++) {
    MPI_Startall(2, standing);
    assert_ok(MPI_Waitall(2, standing, MPI_STATUSES_IGNORE));
  }
  MPI_Request_free(&standing[0]);
  MPI_Request_free(&standing[1]);
  MPI_Scan(out, in, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_SELF);
  assert_ok(PetscBarrier(NULL)); /* from inside a library */
  traffic_add_step(&sum, before);
  assert_near(sum.count[TRAFFIC_MESSAGES], 3 * others, 0);
  assert_near(sum.count[TRAFFIC_BYTES], (40 + 2 * 12) * others, 0);
  assert_near(sum.count[TRAFFIC_COLLECTIVES], 2 * others, 0);
  assert_near(sum.count[TRAFFIC_COLLECTIVE_BYTES], 16 * others, 0);
}

static int destination(int sender, int record, int ranks)
{
  return (int)(ranks * random_uniform((uint64_t)sender, (uint64_t)record));
}

static void records_arrive_in_order_of_sender_then_of_adding(void **state)
{
  enum { RECORDS = 200 };
  int rank, ranks, *received;
  Outbox outbox = {.record_size = sizeof(int)};
  size_t count, at = 0;
  (void)state;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int n = 0; n < RECORDS; n++) *(int *)outbox_add(&outbox, destination(rank, n, ranks)) = RECORDS * rank + n;
  assert_ok(outbox_deliver(PETSC_COMM_WORLD, &outbox, &received, &count));
  for (int n = 0; n < RECORDS * ranks; n++)
    if (destination(n / RECORDS, n % RECORDS, ranks) == rank) assert_true(at < count && received[at++] == n);
  assert_int_equal(at, count);
  free(received);
}

HARNESS_MAIN(cmocka_unit_test(what_leaves_the_process_is_counted),
             cmocka_unit_test(records_arrive_in_order_of_sender_then_of_adding))
