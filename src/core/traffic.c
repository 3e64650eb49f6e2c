/* The program defines MPI's sending functions itself, as MPI's profiling interface allows, so PETSc's and hypre's calls
 * are seen too. PETSc's own counters miss scans and barriers, and the sizes of collectives.
 *
 * Each call goes on to the next definition of its name, so a profiler that is preloaded still sees it. */
#define _GNU_SOURCE /* NOLINT: for RTLD_NEXT */
#include "core/traffic.h"

#include <dlfcn.h>
#include <mpi.h>
#include <search.h>
#include <string.h>

#include "core/memory.h"

const char *const traffic_names[TRAFFIC_KINDS] = {"messages", "bytes", "collectives", "collective_bytes"};

/* A message that is prepared once, and sent by each MPI_Start. */
typedef struct {
  MPI_Request request;
  double bytes;
} Standing;

/* MPI belongs to the process, so these do too. */
static Traffic total;
static void *standing_by_request;

Traffic traffic_so_far(void)
{
  return total;
}

void traffic_add_step(Traffic *sum, Traffic before)
{
  for (int kind = 0; kind < TRAFFIC_KINDS; kind++) sum->count[kind] += total.count[kind] - before.count[kind];
  sum->steps++;
}

static int size_of(MPI_Comm comm)
{
  int size = 1;
  PMPI_Comm_size(comm, &size);
  return size;
}

static int rank_in(MPI_Comm comm)
{
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  return rank;
}

static double bytes_of(double count, MPI_Datatype type)
{
  int size = 0;
  if (count > 0) PMPI_Type_size(type, &size);
  return count * size;
}

static double sum_of(const int counts[], MPI_Comm comm)
{
  double sum = 0;
  for (int rank = 0, size = size_of(comm); rank < size; rank++) sum += counts[rank];
  return sum;
}

static int leaves_process(int to, MPI_Comm comm)
{
  return to != MPI_PROC_NULL && to != rank_in(comm);
}

static void count_sent(double bytes)
{
  total.count[TRAFFIC_MESSAGES]++;
  total.count[TRAFFIC_BYTES] += bytes;
}

static void count_message(int count, MPI_Datatype type, int to, MPI_Comm comm)
{
  if (leaves_process(to, comm)) count_sent(bytes_of(count, type));
}

static void count_collective(double count, MPI_Datatype type, MPI_Comm comm)
{
  if (size_of(comm) == 1) return;
  total.count[TRAFFIC_COLLECTIVES]++;
  total.count[TRAFFIC_COLLECTIVE_BYTES] += bytes_of(count, type);
}

static int by_request(const void *a, const void *b)
{
  return memcmp(a, b, sizeof(MPI_Request));
}

static void add_standing(MPI_Request request, int count, MPI_Datatype type, int to, MPI_Comm comm)
{
  if (!leaves_process(to, comm)) return;
  Standing *standing = NEW(Standing, 1);
  *standing = (Standing){request, bytes_of(count, type)};
  if (!tsearch(standing, &standing_by_request, by_request)) free(standing);
}

static Standing *find_standing(const MPI_Request *request)
{
  Standing *const *found = tfind(request, &standing_by_request, by_request);
  return found ? *found : NULL;
}

static void count_starts(int count, const MPI_Request requests[])
{
  for (int n = 0; n < count; n++) {
    const Standing *standing = find_standing(&requests[n]);
    if (standing) count_sent(standing->bytes);
  }
}

static void remove_standing(const MPI_Request *request)
{
  Standing *standing = find_standing(request);
  if (standing) tdelete(standing, &standing_by_request, by_request);
  free(standing);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WATCH_BOTH_SIDES(name, parameters, arguments, before, after)                                                   \
  int MPI_##name parameters                                                                                            \
  {                                                                                                                    \
    static int(*next) parameters;                                                                                      \
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, "MPI_" #name);                                                       \
    if (!next) next = PMPI_##name; /* in a static build */                                                             \
    before;                                                                                                            \
    const int code = next arguments;                                                                                   \
    if (code == MPI_SUCCESS) after;                                                                                    \
    return code;                                                                                                       \
  }
#define WATCH(name, parameters, arguments, after) WATCH_BOTH_SIDES(name, parameters, arguments, (void)0, after)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The runs of parameters that MPI's functions share, each with its arguments. */
#define SENT const void *in, int count, MPI_Datatype type
#define RECEIVED void *out, int out_count, MPI_Datatype out_type
#define UNEVEN void *out, const int out_counts[], const int places[], MPI_Datatype out_type
#define MESSAGE SENT, int to, int tag, MPI_Comm comm
#define REDUCTION const void *in, void *out, int count, MPI_Datatype type, MPI_Op op
#define SENT_ARGS in, count, type
#define RECEIVED_ARGS out, out_count, out_type
#define UNEVEN_ARGS out, out_counts, places, out_type
#define MESSAGE_ARGS SENT_ARGS, to, tag, comm
#define REDUCTION_ARGS in, out, count, type, op

WATCH(Send, (MESSAGE), (MESSAGE_ARGS), count_message(count, type, to, comm))
WATCH(Ssend, (MESSAGE), (MESSAGE_ARGS), count_message(count, type, to, comm))
WATCH(Isend, (MESSAGE, MPI_Request *request), (MESSAGE_ARGS, request), count_message(count, type, to, comm))
WATCH(Issend, (MESSAGE, MPI_Request *request), (MESSAGE_ARGS, request), count_message(count, type, to, comm))
WATCH(Sendrecv, (SENT, int to, int tag, RECEIVED, int from, int out_tag, MPI_Comm comm, MPI_Status *status),
      (SENT_ARGS, to, tag, RECEIVED_ARGS, from, out_tag, comm, status), count_message(count, type, to, comm))

WATCH(Send_init, (MESSAGE, MPI_Request *request), (MESSAGE_ARGS, request),
      add_standing(*request, count, type, to, comm))
WATCH_BOTH_SIDES(Start, (MPI_Request * request), (request), count_starts(1, request), (void)0)
WATCH_BOTH_SIDES(Startall, (int count, MPI_Request requests[]), (count, requests), count_starts(count, requests),
                 (void)0)
WATCH_BOTH_SIDES(Request_free, (MPI_Request * request), (request), remove_standing(request), (void)0)

WATCH(Barrier, (MPI_Comm comm), (comm), count_collective(0, MPI_BYTE, comm))
WATCH(Ibarrier, (MPI_Comm comm, MPI_Request *request), (comm, request), count_collective(0, MPI_BYTE, comm))
WATCH(Bcast, (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm), (data, count, type, root, comm),
      count_collective(count, type, comm))
WATCH(Reduce, (REDUCTION, int root, MPI_Comm comm), (REDUCTION_ARGS, root, comm), count_collective(count, type, comm))
WATCH(Allreduce, (REDUCTION, MPI_Comm comm), (REDUCTION_ARGS, comm), count_collective(count, type, comm))
WATCH(Iallreduce, (REDUCTION, MPI_Comm comm, MPI_Request *request), (REDUCTION_ARGS, comm, request),
      count_collective(count, type, comm))
WATCH(Scan, (REDUCTION, MPI_Comm comm), (REDUCTION_ARGS, comm), count_collective(count, type, comm))
WATCH(Exscan, (REDUCTION, MPI_Comm comm), (REDUCTION_ARGS, comm), count_collective(count, type, comm))
WATCH(Reduce_scatter_block, (REDUCTION, MPI_Comm comm), (REDUCTION_ARGS, comm),
      count_collective((double)count *size_of(comm), type, comm))

WATCH(Gather, (SENT, RECEIVED, int root, MPI_Comm comm), (SENT_ARGS, RECEIVED_ARGS, root, comm),
      count_collective(rank_in(comm) == root ? (double)out_count * size_of(comm) : 0, out_type, comm))
WATCH(Gatherv, (SENT, UNEVEN, int root, MPI_Comm comm), (SENT_ARGS, UNEVEN_ARGS, root, comm),
      count_collective(rank_in(comm) == root ? sum_of(out_counts, comm) : 0, out_type, comm))
WATCH(Scatter, (SENT, RECEIVED, int root, MPI_Comm comm), (SENT_ARGS, RECEIVED_ARGS, root, comm),
      count_collective(rank_in(comm) == root ? (double)count * size_of(comm) : 0, type, comm))
WATCH(Allgather, (SENT, RECEIVED, MPI_Comm comm), (SENT_ARGS, RECEIVED_ARGS, comm),
      count_collective((double)out_count *size_of(comm), out_type, comm))
WATCH(Allgatherv, (SENT, UNEVEN, MPI_Comm comm), (SENT_ARGS, UNEVEN_ARGS, comm),
      count_collective(sum_of(out_counts, comm), out_type, comm))
WATCH(Alltoall, (SENT, RECEIVED, MPI_Comm comm), (SENT_ARGS, RECEIVED_ARGS, comm),
      count_collective((double)out_count *size_of(comm), out_type, comm))
WATCH(Alltoallv, (const void *in, const int counts[], const int from[], MPI_Datatype type, UNEVEN, MPI_Comm comm),
      (in, counts, from, type, UNEVEN_ARGS, comm), count_collective(sum_of(out_counts, comm), out_type, comm))
