/* Uses libclustersim to print the mean wait and the utilization for several cluster sizes.
 *
 *     cc capacity.c $(pkg-config --cflags --libs clustersim) -o capacity
 *     ./capacity ../demo.yaml 56 64 72
 */
#include <clustersim.h>

#include <stdio.h>

static int run_with_node_count(Clustersim *sim, const char *node_count)
{
    double mean_wait, utilization;
    int status;
    if ((status = clustersim_set(sim, "cluster.nodes", node_count)) ||
        (status = clustersim_run(sim)) ||
        (status = clustersim_figure(sim, NULL, "wait_mean", &mean_wait)) ||
        (status = clustersim_figure(sim, NULL, "utilization", &utilization)))
        return status;
    printf("%s nodes: mean wait %.0f s, utilization %.0f%%\n", node_count, mean_wait,
           100 * utilization);
    return CLUSTERSIM_OK;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: capacity SCENARIO NODES...\n", stderr);
        return CLUSTERSIM_BAD_INPUT;
    }
    Clustersim *sim = clustersim_new();
    int status = clustersim_load(sim, argv[1]);
    for (int i = 2; i < argc && status == CLUSTERSIM_OK; i++)
        status = run_with_node_count(sim, argv[i]);
    if (status == CLUSTERSIM_OK)
        status = clustersim_write(sim, "capacity.h5"); /* the result of the last run */
    if (status != CLUSTERSIM_OK)
        (void)fprintf(stderr, "capacity: %s\n", clustersim_error(sim));
    clustersim_free(sim);
    return status;
}
