#include "sim/experiment/worker_pool.h"

#include "sim/util/array.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Precedes each payload on a worker's socket. If `is_error` is set, the payload is an Error. */
typedef struct {
    uint32_t payload_size, is_error;
} PayloadHeader;

typedef struct {
    pid_t pid; /* 0 if no process is running */
    int socket;
    int64_t task_index; /* NONE while idle */
} Worker;

typedef struct {
    TaskBatch *batch;
    int64_t next_task_index;
    int worker_count;
    Worker workers[MAX_WORKERS];
    ARRAY(char) receive_buffer;
} WorkerPool;

int count_available_cores()
{
    cpu_set_t affinity;
    bool has_affinity = sched_getaffinity(0, sizeof affinity, &affinity) == 0;
    return MIN(has_affinity ? CPU_COUNT(&affinity) : (int)g_get_num_processors(), MAX_WORKERS);
}

/* Returns false if the peer has closed the socket. */
static bool send_bytes(int socket, const void *bytes, size_t size)
{
    for (size_t offset = 0; offset < size;) {
        ssize_t sent_size = send(socket, (const char *)bytes + offset, size - offset, MSG_NOSIGNAL);
        if (sent_size < 0 && errno != EINTR)
            return false;
        offset += MAX(sent_size, 0);
    }
    return true;
}

/* Returns false if the peer has closed the socket. */
static bool receive_bytes(int socket, void *bytes, size_t size)
{
    for (size_t offset = 0; offset < size;) {
        ssize_t received_size = recv(socket, (char *)bytes + offset, size - offset, 0);
        if (received_size == 0 || (received_size < 0 && errno != EINTR))
            return false;
        offset += MAX(received_size, 0);
    }
    return true;
}

static bool run_task_and_reply(const TaskBatch *batch, int64_t task_index, int socket)
{
    g_autoptr(GByteArray) message = g_byte_array_new();
    Error error = {};
    bool is_error = !batch->run_task(batch->context, task_index, message, &error);
    if (is_error)
        g_byte_array_append(g_byte_array_set_size(message, 0), (const guint8 *)&error,
                            sizeof error);
    PayloadHeader header = {message->len, is_error};
    g_byte_array_prepend(message, (const guint8 *)&header, sizeof header);
    return send_bytes(socket, message->data, message->len);
}

[[noreturn]] static void run_worker_loop(const TaskBatch *batch, int socket, pid_t parent_pid)
{
    /* Terminals and batch systems signal the whole process group. A worker that terminated before
     * its parent would be recorded as a crash, so a worker ignores SIGINT, SIGTERM and SIGHUP and
     * relies on PR_SET_PDEATHSIG. signal() fails only for an invalid signal number. */
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGTERM, SIG_IGN);
    (void)signal(SIGHUP, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int64_t task_index;
    while (getppid() == parent_pid && receive_bytes(socket, &task_index, sizeof task_index) &&
           run_task_and_reply(batch, task_index, socket)) {
    }
    _exit(0);
}

static bool spawn_worker(const TaskBatch *batch, Worker *worker, Error *error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return set_system_error(error, "cannot start a worker: %s", strerror(errno));
    pid_t parent_pid = getpid(), pid = fork();
    if (pid == 0)
        run_worker_loop(batch, sockets[1], parent_pid);
    int fork_errno = errno;
    close(sockets[1]);
    if (pid < 0) {
        close(sockets[0]);
        return set_system_error(error, "cannot start a worker: %s", strerror(fork_errno));
    }
    *worker = (Worker){.pid = pid, .socket = sockets[0], .task_index = NONE};
    return true;
}

/* Returns the process's wait status. */
static int terminate_worker(Worker *worker)
{
    int wait_status = 0;
    kill(worker->pid, SIGKILL);
    while (waitpid(worker->pid, &wait_status, 0) < 0 && errno == EINTR) {
    }
    close(worker->socket);
    *worker = (Worker){.task_index = NONE};
    return wait_status;
}

static void set_crash_error(Error *error, int wait_status)
{
    /* The program's out-of-memory handlers exit with ERROR_SYSTEM. */
    if (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == ERROR_SYSTEM)
        set_out_of_memory_error(error);
    else if (!WIFSIGNALED(wait_status))
        set_system_error(error, "the worker exited with status %d", WEXITSTATUS(wait_status));
    else if (WTERMSIG(wait_status) == SIGKILL)
        set_system_error(error,
                         "the worker was killed, possibly because the system ran out of memory");
    else
        set_system_error(error, "the worker crashed: %s", g_strsignal(WTERMSIG(wait_status)));
}

static bool dispatch_next_task(WorkerPool *pool, Worker *worker, Error *error)
{
    worker->task_index = NONE;
    if (pool->next_task_index >= pool->batch->task_count)
        return true;
    if (!worker->pid && !spawn_worker(pool->batch, worker, error))
        return false;
    worker->task_index = pool->next_task_index++;
    /* The send fails if the worker has exited; receive_result then reports the crash. */
    send_bytes(worker->socket, &worker->task_index, sizeof worker->task_index);
    return true;
}

static bool receive_result(WorkerPool *pool, Worker *worker, Error *error)
{
    PayloadHeader header = {};
    bool is_alive = receive_bytes(worker->socket, &header, sizeof header);
    if (is_alive && !ARRAY_TRY_RESERVE(pool->receive_buffer, (int64_t)header.payload_size))
        return set_out_of_memory_error(error);
    is_alive =
        is_alive && receive_bytes(worker->socket, pool->receive_buffer.data, header.payload_size);

    TaskResult result = {.task_index = worker->task_index, .has_crashed = !is_alive};
    Error crash_error;
    if (!is_alive) {
        set_crash_error(&crash_error, terminate_worker(worker));
        result.error = &crash_error;
    } else if (header.is_error) {
        result.error = (const Error *)pool->receive_buffer.data;
    } else {
        result.payload = pool->receive_buffer.data;
        result.payload_size = header.payload_size;
    }
    /* The next task is dispatched first, so that it runs concurrently with `collect_result`. */
    return dispatch_next_task(pool, worker, error) &&
           pool->batch->collect_result(pool->batch, &result, error);
}

/* Returns false if `worker` is idle or its task was abandoned. */
static bool has_pending_result(const WorkerPool *pool, const Worker *worker)
{
    return worker->task_index != NONE && worker->task_index < pool->batch->task_count;
}

static bool run_poll_loop(WorkerPool *pool, Error *error)
{
    for (int i = 0; i < pool->worker_count; i++)
        if (!dispatch_next_task(pool, &pool->workers[i], error))
            return false;
    for (;;) {
        struct pollfd poll_fds[MAX_WORKERS];
        int pending_count = 0;
        for (int i = 0; i < pool->worker_count; i++) {
            bool is_pending = has_pending_result(pool, &pool->workers[i]);
            poll_fds[i] = (struct pollfd){is_pending ? pool->workers[i].socket : -1, POLLIN, 0};
            pending_count += is_pending;
        }
        if (pending_count == 0)
            return true;
        if (poll(poll_fds, pool->worker_count, -1) < 0 && errno != EINTR)
            return set_system_error(error, "cannot wait for the workers: %s", strerror(errno));
        for (int i = 0; i < pool->worker_count; i++)
            if (poll_fds[i].revents && has_pending_result(pool, &pool->workers[i]) &&
                !receive_result(pool, &pool->workers[i], error))
                return false;
    }
}

bool worker_pool_run(TaskBatch *batch, Error *error)
{
    WorkerPool pool = {.batch = batch,
                       .worker_count = batch->worker_count > 0
                                           ? MIN(batch->worker_count, MAX_WORKERS)
                                           : count_available_cores()};
    bool ok = run_poll_loop(&pool, error);
    for (int i = 0; i < pool.worker_count; i++)
        if (pool.workers[i].pid)
            terminate_worker(&pool.workers[i]);
    ARRAY_FREE(pool.receive_buffer);
    return ok;
}
