# The generated workload: eight teams, each busy two days in ten. `load` in a sweep subsamples it.
span: 28d
load: 1.2
teams: {a: {weight: 6}, b: {weight: 4}, c: {weight: 3}, d: {weight: 2}, e: {weight: 2},
        f: {}, g: {}, h: {}}
busy: {for: 2d, every: 10d}
sizes: {1: 30, 2: 15, 4: 15, 8: 24, 16: 9, 32: 5, 64: 2}
duration: {median: 2h, sigma: 1.2, max: 3d}
