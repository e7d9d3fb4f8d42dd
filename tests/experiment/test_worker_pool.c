/* Tests of the worker pool: result delivery, failures, cancellation and process lifetime. */
#include "sim/experiment/worker_pool.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int TASK_COUNT = 2000;
constexpr int FAILING_TASK_INDEX = 7;
constexpr int CRASHING_TASK_INDEX = 11;
constexpr int LARGE_PAYLOAD_TASK_INDEX = 13;
constexpr int LAST_NONBLOCKING_TASK_INDEX = 20;
constexpr int LARGE_PAYLOAD_SIZE = 3 << 20;

typedef struct {
    int64_t last_required_task_index; /* later tasks are abandoned once this task is collected */
    int collect_counts[TASK_COUNT];
    int pipe_fds[2];
} PoolFixture;

static bool compute_square(void *, int64_t task_index, GByteArray *payload, Error *error)
{
    if (task_index == CRASHING_TASK_INDEX)
        assert_int_equal(raise(SIGKILL), 0);
    int64_t square = task_index * task_index;
    g_byte_array_append(payload, (const guint8 *)&square, sizeof square);
    if (task_index == LARGE_PAYLOAD_TASK_INDEX)
        memset(g_byte_array_set_size(payload, LARGE_PAYLOAD_SIZE)->data + sizeof square, 0,
               LARGE_PAYLOAD_SIZE - sizeof square);
    return task_index != FAILING_TASK_INDEX ||
           set_input_error(error, (FileLocation){"a.yaml", 3}, "injected error");
}

static bool check_square(TaskBatch *batch, const TaskResult *result, Error *)
{
    PoolFixture *fixture = batch->context;
    int64_t task_index = result->task_index;
    fixture->collect_counts[task_index]++;
    assert_int_equal(result->has_crashed, task_index == CRASHING_TASK_INDEX);
    if (task_index == FAILING_TASK_INDEX) {
        assert_string_equal(result->error->message, "a.yaml:3: injected error");
    } else if (task_index == CRASHING_TASK_INDEX) {
        assert_non_null(strstr(result->error->message, "was killed"));
    } else {
        assert_null(result->error);
        assert_int_equal(result->payload_size, task_index == LARGE_PAYLOAD_TASK_INDEX
                                                   ? LARGE_PAYLOAD_SIZE
                                                   : sizeof(int64_t));
        assert_int_equal(*(const int64_t *)result->payload, task_index * task_index);
    }
    if (task_index == fixture->last_required_task_index)
        batch->task_count = task_index + 1;
    return true;
}

static void test_each_task_is_collected_once_despite_failures_and_crashes(void **)
{
    for (int worker_count = 0; worker_count <= 3; worker_count++) {
        PoolFixture fixture = {.last_required_task_index = TASK_COUNT - 1};
        TaskBatch batch = {TASK_COUNT, worker_count, &fixture, compute_square, check_square};
        assert_true(worker_pool_run(&batch, &(Error){}));
        for (int i = 0; i < TASK_COUNT; i++)
            assert_int_equal(fixture.collect_counts[i], 1);
        assert_true(waitpid(-1, nullptr, WNOHANG) < 0 && errno == ECHILD);
    }
}

static bool compute_square_or_block(void *context, int64_t task_index, GByteArray *payload,
                                    Error *error)
{
    if (task_index > LAST_NONBLOCKING_TASK_INDEX)
        pause();
    return compute_square(context, task_index, payload, error);
}

static void test_lowering_task_count_abandons_only_later_tasks(void **)
{
    PoolFixture fixture = {.last_required_task_index = LAST_NONBLOCKING_TASK_INDEX};
    TaskBatch batch = {TASK_COUNT, 4, &fixture, compute_square_or_block, check_square};
    assert_true(worker_pool_run(&batch, &(Error){}));
    for (int i = 0; i < TASK_COUNT; i++)
        assert_int_equal(fixture.collect_counts[i], i <= LAST_NONBLOCKING_TASK_INDEX);
}

static bool signal_ready_and_block(void *context, int64_t, GByteArray *, Error *)
{
    const PoolFixture *fixture = context;
    return write(fixture->pipe_fds[1], "!", 1) == 1 && pause();
}

static void test_busy_workers_terminate_with_parent_process(void **)
{
    constexpr int WORKER_COUNT = 2;
    PoolFixture fixture = {};
    assert_int_equal(pipe(fixture.pipe_fds), 0);
    TaskBatch batch = {WORKER_COUNT, WORKER_COUNT, &fixture, signal_ready_and_block, check_square};
    pid_t parent_pid = fork();
    if (parent_pid == 0)
        _exit(worker_pool_run(&batch, &(Error){}));
    close(fixture.pipe_fds[1]);
    char byte;
    for (int i = 0; i < WORKER_COUNT; i++)
        assert_int_equal(read(fixture.pipe_fds[0], &byte, 1), 1);
    kill(parent_pid, SIGKILL);
    waitpid(parent_pid, nullptr, 0);
    /* The read returns end-of-file only after every process with the write end has exited. */
    assert_int_equal(read(fixture.pipe_fds[0], &byte, 1), 0);
    close(fixture.pipe_fds[0]);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_task_is_collected_once_despite_failures_and_crashes),
        cmocka_unit_test(test_lowering_task_count_abandons_only_later_tasks),
        cmocka_unit_test(test_busy_workers_terminate_with_parent_process),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
