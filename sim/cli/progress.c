#include "sim/cli/progress.h"

#include "sim/util/units.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr int BAR_WIDTH = 20;
constexpr int MAX_LINE_WIDTH = 80;
constexpr int REDRAW_INTERVAL_USEC = G_USEC_PER_SEC / 10;

/* Truncates `line` to the terminal width, because a carriage return cannot overwrite a wrapped
 * line. */
static void draw_line(const char *line)
{
    struct winsize window_size = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window_size);
    int width = MIN(window_size.ws_col ? window_size.ws_col : MAX_LINE_WIDTH, MAX_LINE_WIDTH) - 1;
    fprintf(stderr, "\r%-*.*s\r", width, width, line);
}

static bool should_draw_progress(const ProgressBar *progress)
{
    return g_get_monotonic_time() >= progress->first_draw_time && isatty(STDERR_FILENO);
}

void progress_report(void *listener, const char *stage, int64_t completed_count,
                     int64_t total_count)
{
    ProgressBar *progress = listener;
    int64_t now = g_get_monotonic_time();
    if (completed_count == 0)
        progress->stage_start_time = now;
    else if (now - progress->last_update_time < REDRAW_INTERVAL_USEC)
        return;
    progress->last_update_time = now;
    if (total_count == 0 || !should_draw_progress(progress))
        return;

    g_autoptr(GString) line = g_string_new(stage);
    g_string_append(line, " [");
    for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append_c(line, i < BAR_WIDTH * completed_count / total_count ? '#' : '.');
    g_string_append_printf(line, "] %s of %s", format_count(completed_count).text,
                           format_count(total_count).text);
    if (completed_count > 0) {
        double seconds_per_item =
            (double)(now - progress->stage_start_time) / G_USEC_PER_SEC / (double)completed_count;
        g_string_append_printf(
            line, ", %s remaining",
            format_duration(ceil(seconds_per_item * (double)(total_count - completed_count))).text);
    }
    draw_line(line->str);
    progress->is_visible = true;
}

ProgressBar progress_make_delayed()
{
    return (ProgressBar){.first_draw_time = g_get_monotonic_time() + G_USEC_PER_SEC};
}

static void report_ended_jobs(void *listener, int64_t ended_count, int64_t job_count)
{
    progress_report(listener, ((ProgressBar *)listener)->stage, ended_count, job_count);
}

void progress_observe_scenario(ProgressBar *progress, const char *stage, Scenario *scenario)
{
    progress->stage = stage;
    scenario->progress_observer = (ProgressObserver){report_ended_jobs, progress};
}

bool progress_run_simulation(ProgressBar *progress, const char *stage, Simulation *simulation,
                             Error *error)
{
    progress_observe_scenario(progress, stage, &simulation->scenario);
    bool is_successful = simulation_run(simulation, error);
    progress_clear(progress);
    return is_successful;
}

void progress_set_stage(ProgressBar *progress, const char *stage)
{
    if (!should_draw_progress(progress))
        return;
    draw_line(stage);
    progress->is_visible = true;
}

void progress_clear(ProgressBar *progress)
{
    if (progress->is_visible)
        draw_line("");
    progress->is_visible = false;
}
