/* Blocks SIGINT, SIGTERM and SIGHUP while a file is being written, so that termination leaves no
 * partial file. */
#pragma once

#include <glib.h>
#include <signal.h>

typedef struct {
    sigset_t previous_mask;
} SignalBlock;

SignalBlock block_termination_signals();
/* Returns whether unblocking would deliver a signal. A long write should poll this function,
 * and on true delete its partial file and return. */
bool has_pending_termination_signal(const SignalBlock *block);
/* Restores the previous signal mask, which delivers any pending signal. */
void unblock_termination_signals(SignalBlock *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SignalBlock, unblock_termination_signals)

/* Blocks the signals until the end of the enclosing scope. */
#define BLOCK_TERMINATION_SIGNALS                                                                  \
    [[maybe_unused]] g_auto(SignalBlock) scoped_signal_block = block_termination_signals()
