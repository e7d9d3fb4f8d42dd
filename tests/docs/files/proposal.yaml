cluster: {nodes: 8}
trace: jobs.csv
policy: sjf
