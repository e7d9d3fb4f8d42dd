#include "sim/util/signal_block.h"

static const int TERMINATION_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

SignalBlock block_termination_signals()
{
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(TERMINATION_SIGNALS); i++)
        sigaddset(&signals, TERMINATION_SIGNALS[i]);
    SignalBlock block;
    pthread_sigmask(SIG_BLOCK, &signals, &block.previous_mask);
    return block;
}

/* An ignored signal (SIGHUP under nohup) is still reported as pending while it is blocked. */
static bool is_signal_deliverable(int signal_number)
{
    struct sigaction action;
    return sigaction(signal_number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
}

bool has_pending_termination_signal(const SignalBlock *block)
{
    sigset_t pending_signals;
    sigpending(&pending_signals);
    for (size_t i = 0; i < G_N_ELEMENTS(TERMINATION_SIGNALS); i++)
        if (sigismember(&pending_signals, TERMINATION_SIGNALS[i]) &&
            !sigismember(&block->previous_mask, TERMINATION_SIGNALS[i]) &&
            is_signal_deliverable(TERMINATION_SIGNALS[i]))
            return true;
    return false;
}

void unblock_termination_signals(SignalBlock *block)
{
    pthread_sigmask(SIG_SETMASK, &block->previous_mask, nullptr);
}
